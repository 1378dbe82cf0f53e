#include "python.h"

#include <string.h>

struct tl_python tl_python;

void *tl_python_get_attribute(void *object, const char *name)
{
    void *text = object ? PyUnicode_FromString(name) : NULL;
    void *value = text ? PyObject_GenericGetAttr(object, text) : NULL;
    if (!value)
        PyErr_Clear();
    Py_DecRef(text);
    return value;
}

bool tl_python_replace_method(struct tl_method_definition *methods, const char *name,
                              tl_python_method *replacement, tl_python_method **real)
{
    const struct tl_method_definition *named = methods;
    while (named && named->name && strcmp(named->name, name) != 0)
        named++;
    /* A build could have made the list constant. */
    if (!named || !named->name || !tl_modules_is_writable(methods))
        return false;
    if (named->function == replacement)
        return true;
    *real = named->function;
    for (struct tl_method_definition *method = methods; method->name; method++)
        if (method->function == *real)
            method->function = replacement;
    return true;
}
