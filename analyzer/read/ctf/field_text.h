/* The fields of an event that we know nothing about, as text. */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

/* Appends `count=3 item="tea" sizes=[1, 2]` for a structure, which may be NULL. */
void tl_append_fields(GString *text, const bt_field *structure);
