#include "names.h"

#include "stack.h"

#include <string.h>

#define STATIC_MODIFIER 8
#define SEARCHED_FRAMES 16

static void append(struct tl_java_name *name, const char *text, size_t length)
{
    size_t used = strlen(name->text), room = sizeof name->text - 1 - used;
    *(char *)mempcpy(name->text + used, text, length < room ? length : room) = '\0';
}

static void append_text(struct tl_java_name *name, const char *text)
{
    append(name, text, strlen(text));
}

/* "Map" for the class "java.util.Map$Entry", whose name is `length` long. */
static void append_short(struct tl_java_name *name, const char *class_name, size_t length)
{
    const char *dot = memrchr(class_name, '.', length), *start = dot ? dot + 1 : class_name;
    append(name, start, 1 + strcspn(start + 1, "$."));
}

static void append_class_of(struct tl_java_name *name, const struct tl_java_frame *frame)
{
    append_short(name, frame->function, strrchr(frame->function, '.') - frame->function);
}

/* "Collections$SynchronizedMap" */
static void append_inner_class_of(struct tl_java_name *name, const struct tl_java_frame *frame)
{
    const char *end = strrchr(frame->function, '.');
    const char *dot = memrchr(frame->function, '.', end - frame->function);
    const char *start = dot ? dot + 1 : frame->function;
    append(name, start, end - start);
}

unsigned tl_java_find_user(const struct tl_java_stack *stack)
{
    unsigned depth = 0;
    while (tl_java_stack_has(stack, depth, "java.util.concurrent.locks.") ||
           tl_java_stack_has(stack, depth, "jdk.internal.misc.Unsafe.") ||
           tl_java_stack_has(stack, depth, "java.util.concurrent.ForkJoinPool.managedBlock") ||
           tl_java_stack_has(stack, depth, "java.util.concurrent.ForkJoinPool.unmanagedBlock") ||
           tl_java_stack_has(stack, depth, "java.lang.Object.wait"))
        depth++;
    return depth;
}

const struct tl_java_frame *tl_java_find_program(const struct tl_java_stack *stack)
{
    for (unsigned depth = 0; depth < stack->depth; depth++)
        if (!stack->frames[depth]->is_standard)
            return stack->frames[depth];
    return NULL;
}

/* Where the JDK uses the thing for the program, the JDK's class says more than the thing's own. */
static void name_by_users(const struct tl_java_stack *stack, const char *class_name,
                          struct tl_java_name *name)
{
    unsigned user = tl_java_find_user(stack);
    const struct tl_java_frame *program = tl_java_find_program(stack);
    if (user < stack->depth && stack->frames[user]->is_standard)
        append_inner_class_of(name, stack->frames[user]);
    else
        append_short(name, class_name, strlen(class_name));
    if (program) {
        append_text(name, " in ");
        append_class_of(name, program);
    }
}

void tl_java_name_signal(const struct tl_java_stack *stack, struct tl_java_name *name)
{
    unsigned user = tl_java_find_user(stack);
    bool is_direct =
        user > 0 && tl_java_stack_has(stack, user - 1, "java.util.concurrent.locks.LockSupport.");
    name->text[0] = '\0';
    name_by_users(stack,
                  tl_java_stack_has(stack, 0, "java.lang.Object.") ? "Object"
                  : is_direct                                      ? "LockSupport"
                                                                   : "Condition",
                  name);
}

/* "Lcom/shop/Ledger;" is "com.shop.Ledger". Any array is "Object". */
static struct tl_java_name name_class(jclass class)
{
    struct tl_java_name name = {""};
    char *signature;
    if (!TL_JVMTI(GetClassSignature, class, &signature, NULL))
        return (struct tl_java_name){"java.lang.Object"};
    if (signature[0] == 'L')
        append(&name, signature + 1, strcspn(signature + 1, ";."));
    else
        append_text(&name, "java.lang.Object");
    for (char *slash; (slash = strchr(name.text, '/'));)
        *slash = '.';
    (void)TL_JVMTI(Deallocate, (unsigned char *)signature);
    return name;
}

/* A thread parks on the `sync` of a ReentrantLock, rather than on the lock that the program has. */
static bool is_or_wraps(JNIEnv *env, jobject candidate, jobject lock)
{
    if ((*env)->IsSameObject(env, candidate, lock))
        return true;
    jclass class = (*env)->GetObjectClass(env, candidate);
    struct tl_java_name name = name_class(class);
    const char *type =
        strcmp(name.text, "java.util.concurrent.locks.ReentrantLock") == 0
            ? "Ljava/util/concurrent/locks/ReentrantLock$Sync;"
        : tl_starts_with(name.text, "java.util.concurrent.locks.ReentrantReadWriteLock")
            ? "Ljava/util/concurrent/locks/ReentrantReadWriteLock$Sync;"
            : NULL;
    jfieldID field = type ? (*env)->GetFieldID(env, class, "sync", type) : NULL;
    if (type && !field)
        (*env)->ExceptionClear(env);
    return field && (*env)->IsSameObject(env, (*env)->GetObjectField(env, candidate, field), lock);
}

static bool name_if_in_field(JNIEnv *env, jobject lock, jclass class, jfieldID field,
                             struct tl_java_name *name)
{
    jint modifiers;
    char *field_name, *type;
    if (!TL_JVMTI(GetFieldModifiers, class, field, &modifiers) || !(modifiers & STATIC_MODIFIER) ||
        !TL_JVMTI(GetFieldName, class, field, &field_name, &type, NULL))
        return false;
    bool is_found = false;
    if (type[0] == 'L' && (*env)->PushLocalFrame(env, 4) == JNI_OK) {
        jobject value = (*env)->GetStaticObjectField(env, class, field);
        is_found = value && is_or_wraps(env, value, lock);
        (*env)->PopLocalFrame(env, NULL);
    }
    if (is_found) {
        struct tl_java_name owner = name_class(class);
        append_text(name, strrchr(owner.text, '.') ? strrchr(owner.text, '.') + 1 : owner.text);
        append_text(name, ".");
        append_text(name, field_name);
    }
    (void)TL_JVMTI(Deallocate, (unsigned char *)field_name);
    (void)TL_JVMTI(Deallocate, (unsigned char *)type);
    return is_found;
}

/* The innermost class of the program's on the stack, or NULL. */
static jclass find_calling_class(void)
{
    jvmtiFrameInfo frames[SEARCHED_FRAMES];
    jint count = 0;
    jclass class;
    (void)TL_JVMTI(GetStackTrace, NULL, 0, SEARCHED_FRAMES, frames, &count);
    for (jint i = 0; i < count; i++)
        if (TL_JVMTI(GetMethodDeclaringClass, frames[i].method, &class) &&
            !tl_hotspot_is_standard(name_class(class).text))
            return class;
    return NULL;
}

static bool name_by_static_field(JNIEnv *env, jobject lock, struct tl_java_name *name)
{
    jclass class = find_calling_class();
    jfieldID *fields;
    jint count;
    bool is_found = false;
    if (!class || !TL_JVMTI(GetClassFields, class, &count, &fields))
        return false;
    for (jint i = 0; i < count && !is_found; i++)
        is_found = name_if_in_field(env, lock, class, fields[i], name);
    (void)TL_JVMTI(Deallocate, (unsigned char *)fields);
    return is_found;
}

void tl_java_name_lock(JNIEnv *env, jobject lock, const struct tl_java_stack *stack,
                       struct tl_java_name *name)
{
    *name = (struct tl_java_name){""};
    if ((*env)->PushLocalFrame(env, 2 * SEARCHED_FRAMES) != JNI_OK)
        return;
    struct tl_java_name class = name_class((*env)->GetObjectClass(env, lock));
    unsigned user = tl_java_find_user(stack);
    if (strcmp(class.text, "java.lang.Class") == 0) {
        *name = name_class(lock);
        append_text(name, ".class");
    } else if (!tl_hotspot_is_standard(class.text)) {
        *name = class;
    } else if (user == stack->depth || stack->frames[user]->is_standard ||
               !name_by_static_field(env, lock, name)) {
        name_by_users(stack, class.text, name);
    }
    (*env)->PopLocalFrame(env, NULL);
}
