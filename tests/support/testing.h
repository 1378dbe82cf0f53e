/* cmocka, after the headers that it expects to find included. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Declares a test that takes no state. */
#define TEST(name) static void name(void **unused_state __attribute__((unused)))
