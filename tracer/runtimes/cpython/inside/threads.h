/* What the objects of `threading.Thread` know: their names and their ids. */
#pragma once

#include "python.h"

/* With the GIL held, before the `_thread` module is made. */
void tl_python_threads_replace_functions(struct tl_method_definition *functions);

/* With the GIL, and without the guard. Returns 0 where it is unknown. */
int32_t tl_python_find_tid(void *thread);
