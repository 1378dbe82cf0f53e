/*
 * CPython, from inside its process.
 *
 * start.c finds the interpreter when the process starts, and steps between it and two things: its
 * calls of pthread functions, which show the GIL (gil.c), and the methods of its `_thread` module,
 * which show locks and threads (locks.c, threads.c).
 *
 * The interpreter's structures are read only by a thread that holds the GIL, and not once
 * finalisation has begun, so nothing can free them meanwhile. A thread notes its frames as it lets
 * go of the GIL, and they stay true until it has the GIL again (stack.c).
 */
#pragma once

#include "../reader.h"

#include "tracer/preload/base/imports.h"
#include "tracer/preload/tracking/frames.h"

/* Stands for a method of any calling convention: it passes on all the argument registers. */
typedef void *tl_python_method(void *self, void *a, void *b, void *c, void *d);
#define TL_METHOD_PARAMETERS void *self, void *a, void *b, void *c, void *d
#define TL_METHOD_ARGUMENTS self, a, b, c, d

/* PyMethodDef. A list of them ends with a null name. */
struct tl_method_definition {
    const char *name;
    tl_python_method *function;
    int flags;
    const char *documentation;
};

/* The interpreter's own names. Each is null in any other process. */
#define TL_PYTHON_API extern __attribute__((weak, visibility("default")))
TL_PYTHON_API const unsigned long Py_Version;
TL_PYTHON_API char PyCode_Type[], PyUnicode_Type[], _Py_TrueStruct[];
TL_PYTHON_API const char *Py_GetVersion(void);
TL_PYTHON_API int Py_IsInitialized(void);
TL_PYTHON_API void *PyGILState_GetThisThreadState(void);
TL_PYTHON_API void *PyUnicode_FromString(const char *text);
TL_PYTHON_API void *PyObject_GenericGetAttr(void *object, void *name);
TL_PYTHON_API long PyLong_AsLong(void *object);
TL_PYTHON_API void Py_DecRef(void *object);
TL_PYTHON_API void PyErr_Clear(void);

struct tl_python {
    const struct tl_cpython_layout *layout;
    struct tl_code_range module;
};

extern struct tl_python tl_python __attribute__((visibility("hidden")));

/* With the GIL, and without the guard. Runs no __getattr__(), and leaves no exception. */
void *tl_python_get_attribute(void *object, const char *name);

/*
 * Replaces the method of that name under all the names that it has, and notes it in `real`.
 * Returns false if there is none, as for a list that is NULL.
 */
bool tl_python_replace_method(struct tl_method_definition *methods, const char *name,
                              tl_python_method *replacement, tl_python_method **real);
