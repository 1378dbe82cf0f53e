/* What closing.c does for the program, which syscall() has to do as well. */
#pragma once

#include <stdbool.h>

/* Returns false, with errno set as for a descriptor that is not open, if it is one of LTTng's. */
bool tl_closing_allow(int fd);

/* Call before another file is given this number. */
void tl_closing_make_way(int fd);
