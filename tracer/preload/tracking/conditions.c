#include "conditions.h"

#include "holds.h"

struct tl_open_wait tl_condition_wait_begin(struct tl_caller caller, const void *condition,
                                            const void *mutex)
{
    if (!tl_enter(caller))
        return (struct tl_open_wait){0};
    struct tl_watched_object *object = tl_object_find(condition, TL_OBJECT_CONDITION);
    const struct tl_call_site *site = tl_site_of_lock(mutex, TL_OBJECT_MUTEX, TL_WAIT_LOCK);
    struct tl_watched_object *lock = site ? site->object : NULL;
    if (object)
        object->mutex = lock;
    /* The wait comes first: the tracer's work for it is part of the time that the mutex is held. */
    struct tl_open_wait wait = tl_wait_open(TL_WAIT_CONDITION, object, tl_object_id(lock));
    tl_release_for_wait(mutex, &wait);
    tl_leave();
    return wait;
}

int tl_condition_wait_end(struct tl_caller caller, const struct tl_open_wait *wait,
                          const void *mutex, int error)
{
    if (!tl_enter(caller))
        return error;
    uint64_t end_ns = tl_wait_close(wait, tl_outcome_of_error(error == EOWNERDEAD ? 0 : error));
    /* After any other error the caller still has the mutex. */
    if (error != EPERM && error != ENOTRECOVERABLE)
        tl_holds_take(&(struct tl_request){caller, mutex, TL_OBJECT_MUTEX, .kind = TL_WAIT_LOCK},
                      end_ns, wait->origin.stack);
    tl_leave();
    return error;
}
