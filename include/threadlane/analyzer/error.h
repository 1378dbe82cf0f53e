/* The error domain of the analyzer and the renderer. A message is one line for the user. */
#pragma once

#include <glib.h>

#define TL_ERROR g_quark_from_static_string("threadlane")

enum tl_error_code {
    TL_ERROR_FAILED, /* the command exits 1 */
    TL_ERROR_USAGE,  /* the command exits 2 */
};
