/* Names a new object after the variable that the running code is about to store it in. */
#pragma once

/*
 * Such as "shop.lock" for a global, "Cache._lock" for an attribute of `self`, "main.lock" for a
 * local, or "shop.jobs.mutex" inside a standard object. NULL if it goes anywhere else, as into a
 * list. Needs the guard and the GIL, and the text lasts as long as those are held.
 */
const char *tl_python_name_result(void);
