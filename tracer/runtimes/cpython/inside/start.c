/* Finds an interpreter in this process before it has started, and steps in if its build is known.
 */
#include "gil.h"
#include "locks.h"
#include "semaphores.h"
#include "stack.h"
#include "threads.h"

#include "tracer/preload/base/mappings.h"
#include "tracer/preload/output/emit.h"

#include <string.h>
#include <sys/param.h>

#define SLOT_EXECUTE 2 /* Py_mod_exec */

/* An entry of PyImport_Inittab. */
struct built_in {
    const char *name;
    void *(*define)(void);
};

TL_PYTHON_API struct built_in *PyImport_Inittab;

/* PyModuleDef */
struct module_definition {
    void *head[8];
    struct tl_method_definition *functions;
    struct module_slot {
        int kind; /* 0 ends the list */
        int (*function)(void *module);
    } * slots;
};

static void *(*real_define)(void);
static int (*real_execute)(void *module);

static int execute_thread_module(void *module)
{
    int result = real_execute(module);
    if (result == 0 && tl_python_has_gil)
        tl_python_locks_replace_types(module);
    return result;
}

/* Every interpreter imports `_thread` before it runs any other code. */
static void *define_thread_module(void)
{
    struct module_definition *definition = real_define();
    if (!definition || real_execute || !tl_modules_is_writable(definition) ||
        !tl_modules_is_writable(definition->slots))
        return definition;
    for (struct module_slot *slot = definition->slots; slot->kind != 0 && !real_execute; slot++) {
        if (slot->kind == SLOT_EXECUTE) {
            real_execute = slot->function;
            slot->function = execute_thread_module;
        }
    }
    tl_python_locks_replace_functions(definition->functions);
    tl_python_threads_replace_functions(definition->functions);
    return definition;
}

static void replace_thread_module(struct built_in *modules)
{
    for (; modules->name; modules++) {
        if (strcmp(modules->name, "_thread") == 0 && tl_modules_is_writable(modules)) {
            real_define = modules->define;
            modules->define = define_thread_module;
        }
    }
}

/* A program that has the interpreter linked in may export only some of its names. */
static bool has_whole_interface(void)
{
    return &Py_Version && PyCode_Type && PyUnicode_Type && _Py_TrueStruct && &PyImport_Inittab &&
           Py_IsInitialized && PyGILState_GetThisThreadState && PyUnicode_FromString &&
           PyObject_GenericGetAttr && PyLong_AsLong && Py_DecRef && PyErr_Clear;
}

/* All native frames of its module are left out of stacks, so that must hold nothing else. */
__attribute__((noinline)) static bool has_own_module(const void *function)
{
    struct tl_own_mapping mapping;
    return tl_mappings_find((uintptr_t)function, &mapping) && tl_is_cpython_file(mapping.path);
}

/* Returns why it cannot, or "". `function` is any of the interpreter's. */
static const char *step_in(const void *function)
{
    if (has_whole_interface())
        tl_python.layout = tl_cpython_find_layout(
            Py_Version, *(size_t *)(PyCode_Type + TL_CPYTHON_TYPE_BASIC_SIZE));
    if (!tl_python.layout)
        return "only releases from " TL_CPYTHON_VERSIONS " are known, and no free-threaded build";
    if (!has_own_module(function))
        return "it is linked into another program";
    if (Py_IsInitialized())
        return "it had started before the wrappers did";
    tl_python.module = tl_modules_find_range(function);
    if (!tl_imports_redirect(function, tl_gil_imports) ||
        !tl_imports_redirect(function, tl_python_semaphore_imports))
        return "its table of imports cannot be written";
    tl_python_stack_set_up();
    replace_thread_module(PyImport_Inittab);
    return "";
}

__attribute__((constructor)) static void start(void)
{
    if (!Py_GetVersion || !tl_enter(TL_CALLER))
        return;
    char version[16] = "";
    const char *words = Py_GetVersion();
    memcpy(version, words, MIN(strcspn(words, " "), sizeof version - 1));
    TL_EMIT(runtime, .pid = tl_process.pid, .kind = TL_RUNTIME_CPYTHON, .version = version,
            .obstacle = step_in(Py_GetVersion));
    tl_leave();
}
