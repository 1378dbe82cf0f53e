/* The calling thread's Python frames. These need the guard and the GIL, unless they say otherwise.
 */
#pragma once

#include "python.h"

/* Set by gil.c. It stays false in a subinterpreter that has a GIL of its own. */
extern __thread bool tl_python_has_gil __attribute__((visibility("hidden")));

/* Needs neither: it runs before the interpreter starts. */
void tl_python_stack_set_up(void);

/* The thread has taken the GIL, so each capture reads its frames afresh. */
void tl_python_stack_follow(void);

/* The thread is about to drop the GIL, so captures use the frames that it has now. */
void tl_python_stack_freeze(void);

/* The functions of `threading` that this folder has to recognise. */
enum tl_python_function {
    TL_PYTHON_OTHER,
    TL_PYTHON_CONDITION_WAIT,
    TL_PYTHON_OWNER_TEST, /* tries a lock, and expects to fail */
    TL_PYTHON_THREAD_BEGIN_OR_END,
    TL_PYTHON_JOIN,
};

struct tl_python_caller {
    uint64_t site; /* tells its line, and those that led to it out of the program; 0 for none */
    enum tl_python_function function;
    void *self; /* its first variable, unless `function` is TL_PYTHON_OTHER */
};

/* The innermost frame. It takes the guard itself, and finds none without the GIL. */
struct tl_python_caller tl_python_find_caller(struct tl_caller caller);

/* For a walk of one's own. A read fails where it would fault. */
struct tl_cpython_reader tl_python_reader(void);
struct tl_cpython_walk tl_python_walk_begin(const struct tl_cpython_reader *reader);
