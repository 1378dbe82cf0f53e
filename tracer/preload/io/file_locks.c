#include "file_locks.h"

#include "file_names.h"
#include "tracer/preload/output/emit.h"
#include "tracer/preload/tracking/stacks.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_HELD 8
#define NO_END UINT64_MAX
/* Set in a lock's key so that it equals no address. The top byte is for sites and holds. */
#define KEY_BIT ((uint64_t)1 << 55)

struct place {
    uint64_t file; /* 0 if the descriptor is not open */
    uint64_t start, end;
    int fd;
    enum tl_file_lock_owner owner;
};

static __thread struct place held[MAX_HELD];
static __thread unsigned held_count;

/* Under the guard. Ranges that run to the end of the file all meet there, and so are one lock. */
static struct place locate(const struct tl_file_lock *lock)
{
    struct place place = {.fd = lock->fd, .owner = lock->owner, .end = NO_END};
    struct stat status;
    if (!tl_process_is_own() || fstat(lock->fd, &status) != 0)
        return place;
    place.file = tl_hash_mix(tl_hash_mix(0, status.st_dev), status.st_ino) | 1;
    if (lock->length == 0)
        return place;
    uint64_t from = (uint64_t)lock->start + (lock->whence == SEEK_CUR ? lseek(lock->fd, 0, SEEK_CUR)
                                             : lock->whence == SEEK_END ? status.st_size
                                                                        : 0);
    place.start = lock->length > 0 ? from : from + lock->length;
    place.end = lock->length > 0 ? from + lock->length : from;
    return place;
}

static uint64_t key_of(const struct place *place)
{
    uint64_t hash = tl_hash_mix(tl_hash_mix(place->file, place->start), place->end);
    return tl_hash_mix(hash, place->owner == TL_OWNER_FLOCK) % KEY_BIT | KEY_BIT;
}

__attribute__((noinline)) static struct tl_watched_object *define(const struct place *place)
{
    char name[TL_MAX_TEXT_BYTES];
    if (tl_file_describe(place->fd, name) == TL_OBJECT_UNKNOWN)
        return NULL;
    return tl_object_find_shared(key_of(place), name, TL_OBJECT_FILE_LOCK);
}

/* Returns false if the call is not recorded. */
static bool find(struct tl_caller caller, const struct tl_file_lock *lock, struct place *place)
{
    if (!tl_enter(caller))
        return false;
    *place = locate(lock);
    struct tl_watched_object *object =
        tl_object_peek((const void *)key_of(place), TL_OBJECT_FILE_LOCK);
    if (place->file && !(object && tl_object_is_defined(object)))
        object = define(place);
    /* All threads of the process may hold it at once, so it does not exclude them. */
    if (object && lock->owner == TL_OWNER_PROCESS)
        object->is_released_by_others = true;
    tl_leave();
    return object != NULL;
}

static struct tl_request request_for(struct tl_caller caller, const struct place *place,
                                     enum tl_wait_kind kind)
{
    return (struct tl_request){caller, (const void *)key_of(place), TL_OBJECT_FILE_LOCK,
                               .kind = kind};
}

static void release(struct tl_caller caller, unsigned index)
{
    const void *key = (const void *)key_of(&held[index]);
    struct tl_release noted;
    held[index] = held[--held_count];
    /* In a forked child, the entry is one of the parent's locks. */
    if (!tl_holds_include(key))
        return;
    tl_release_begin(caller, key, TL_OBJECT_FILE_LOCK, &noted);
    tl_release_end(caller, &noted);
}

static bool undoes(const struct place *call, const struct place *lock)
{
    return call->file == lock->file && call->owner == lock->owner && call->start < lock->end &&
           lock->start < call->end && (call->fd == lock->fd || call->owner == TL_OWNER_PROCESS);
}

static void release_within(struct tl_caller caller, const struct place *call)
{
    for (unsigned i = held_count; i-- > 0;)
        if (i < held_count && undoes(call, &held[i]))
            release(caller, i);
}

struct tl_open_wait tl_file_lock_wait(struct tl_caller caller, const struct tl_file_lock *lock)
{
    struct place place;
    if (!find(caller, lock, &place))
        return (struct tl_open_wait){0};
    /* A change of mode ends the old hold. */
    if (lock->owner != TL_OWNER_PROCESS)
        release_within(caller, &place);
    struct tl_request request = request_for(caller, &place, lock->kind);
    struct tl_open_wait wait = tl_lock_wait(&request);
    /* Its holder may be outside the program, so this wait is never proof of a hang. */
    tl_wait_note_deadline(lock);
    return wait;
}

void tl_file_lock_take(struct tl_caller caller, const struct tl_file_lock *lock,
                       const struct tl_open_wait *wait)
{
    struct place place;
    if (lock->kind == TL_WAIT_OTHER || !find(caller, lock, &place)) {
        tl_wait_end(caller, wait, TL_OUTCOME_DONE);
        return;
    }
    for (unsigned i = held_count; i-- > 0;)
        if (i < held_count && key_of(&held[i]) == key_of(&place))
            release(caller, i);
    if (held_count == MAX_HELD)
        release(caller, 0);
    if (!tl_enter(caller))
        return;
    /* Beside a system call, the clock and the stack cost little. */
    uint64_t begin_ns = tl_wait_close(wait, TL_OUTCOME_DONE);
    struct tl_request request = request_for(caller, &place, lock->kind);
    tl_holds_take(&request, begin_ns ? begin_ns : tl_now_ns(), tl_stack_capture());
    held[held_count++ % MAX_HELD] = place;
    tl_emit_deferred_unless_locked();
    tl_leave();
}

bool tl_file_locks_are_held(void)
{
    return held_count > 0 && !tl_self.is_busy;
}

void tl_file_lock_release(struct tl_caller caller, const struct tl_file_lock *lock)
{
    if (!tl_file_locks_are_held() || !tl_enter(caller))
        return;
    struct place place = locate(lock);
    tl_leave();
    release_within(caller, &place);
}

void tl_file_locks_close(struct tl_caller caller, unsigned first_fd, unsigned last_fd)
{
    if (!tl_file_locks_are_held() || !tl_process_is_own())
        return;
    bool has_process_lock = false;
    for (unsigned i = held_count; i-- > 0;) {
        if (i < held_count && (unsigned)held[i].fd >= first_fd && (unsigned)held[i].fd <= last_fd)
            release(caller, i);
        else
            has_process_lock |= held[i].owner == TL_OWNER_PROCESS;
    }
    /* Closing any descriptor of a file ends all that the process has on it. */
    if (has_process_lock && first_fd == last_fd)
        tl_file_lock_release(
            caller, &(struct tl_file_lock){.fd = (int)first_fd, .owner = TL_OWNER_PROCESS});
}
