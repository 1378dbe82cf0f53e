#include "threads.h"

#include "stack.h"

#include "tracer/preload/output/emit.h"

static tl_python_method *real_get_native_id, *real_get_ident;

int32_t tl_python_find_tid(void *thread)
{
    /* There, the recorder knows threads by other numbers. */
    if (tl_process.is_in_nested_namespace)
        return 0;
    void *id = tl_python_get_attribute(thread, "_native_id");
    long tid = id ? PyLong_AsLong(id) : 0;
    if (tid == -1)
        PyErr_Clear();
    Py_DecRef(id);
    return tid > 0 ? (int32_t)tid : 0;
}

/*
 * A thread asks for its own id when it begins, and again when it ends, by when it may have been
 * renamed. Each time, the caller is a method of its Thread.
 */
static void note_name(struct tl_caller caller)
{
    static char text[TL_CPYTHON_NAME_BYTES];
    struct tl_python_caller found = tl_python_find_caller(caller);
    void *name = found.function == TL_PYTHON_THREAD_BEGIN_OR_END
                     ? tl_python_get_attribute(found.self, "_name")
                     : NULL;
    if (!name)
        return;
    if (tl_enter(caller)) {
        const struct tl_cpython_reader reader = tl_python_reader();
        uintptr_t type = tl_cpython_word(&reader, (uintptr_t)name + TL_CPYTHON_OBJECT_TYPE);
        if (type == (uintptr_t)PyUnicode_Type &&
            tl_cpython_read_text(&reader, (uintptr_t)name, text, sizeof text))
            TL_EMIT(thread_label, .tid = tl_self.tid, .name = text);
        tl_leave();
    }
    Py_DecRef(name);
}

static void *get_native_id(TL_METHOD_PARAMETERS)
{
    note_name(TL_CALLER);
    return real_get_native_id(TL_METHOD_ARGUMENTS);
}

static void *get_ident(TL_METHOD_PARAMETERS)
{
    note_name(TL_CALLER);
    return real_get_ident(TL_METHOD_ARGUMENTS);
}

void tl_python_threads_replace_functions(struct tl_method_definition *functions)
{
    tl_python_replace_method(functions, "get_native_id", get_native_id, &real_get_native_id);
    tl_python_replace_method(functions, "get_ident", get_ident, &real_get_ident);
}
