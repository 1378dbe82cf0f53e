#include "stacks.h"

#include "entries.h"
#include "tracer_frames.h"

#include "tracer/record/system/clock.h"
#include "tracer/runtimes/hotspot/snapshots.h"
#include "tracer/shared/frame_id.h"
#include "tracer/shared/shared.h"

#include <threadlane/recording.h>

#define FIRST_ID (UINT32_C(1) << 30)

/* Each is a module of one byte, at an address where no process has any. */
enum stand_in {
    UNKNOWN_CODE = 1,
    KERNEL_CODE,
    INCOMPLETE_STACK,
    TRACER_CODE,
};

struct tl_stacks *tl_stacks_create(struct tl_ctf *ctf, GArray *binary_fds)
{
    struct tl_stacks *stacks = g_new(struct tl_stacks, 1);

    *stacks = (struct tl_stacks){ctf, tl_spaces_create(binary_fds), .last_stack_id = FIRST_ID,
                                 .last_object_id = FIRST_ID};
    return stacks;
}

void tl_stacks_destroy(struct tl_stacks *stacks)
{
    if (!stacks)
        return;
    tl_spaces_destroy(stacks->spaces);
    tl_jvms_destroy(stacks->jvms);
    g_free(stacks);
}

static void define(struct tl_stacks *stacks, int64_t time_ns, enum tl_record_type type,
                   const void *record)
{
    tl_ctf_write_record(stacks->ctf, (struct tl_place){TL_STREAM_DEFINITIONS, time_ns}, type,
                        record);
}

static struct tl_space *define_process(struct tl_stacks *stacks, pid_t pid, int64_t time_ns)
{
    static const char *const names[] = {[KERNEL_CODE] = TL_KERNEL_FRAME,
                                        [INCOMPLETE_STACK] = TL_INCOMPLETE_FRAME,
                                        [TRACER_CODE] = TL_TRACER_FRAME};
    struct tl_space *space = tl_spaces_require(stacks->spaces, pid);

    if (space->written)
        return space;
    space->written = true;
    define(stacks, time_ns, TL_RECORD_process, &(struct tl_process_record){-pid});
    for (uint64_t at = KERNEL_CODE; at <= TRACER_CODE; at++)
        define(stacks, time_ns, TL_RECORD_module,
               &(struct tl_module_record){-pid, at, at + 1, at, names[at], ""});
    return space;
}

static void define_module(struct tl_stacks *stacks, pid_t pid, int64_t time_ns,
                          struct tl_code_region *region)
{
    const struct tl_image *image = region->image;

    if (!region->written)
        define(stacks, time_ns, TL_RECORD_module,
               &(struct tl_module_record){-pid, image->start + region->bias,
                                          image->end + region->bias, region->bias, image->path,
                                          image->build_id});
    region->written = true;
}

static uint32_t intern(struct tl_stacks *stacks, struct tl_space *space, int64_t time_ns,
                       struct tl_record_addresses addresses)
{
    size_t size = addresses.count * sizeof *addresses.items;
    g_autoptr(GBytes) key = g_bytes_new_static(addresses.items, size);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(space->stacks, key));

    if (id)
        return id;
    /* Only --keep gets that far, and it has long forgotten the first ones by then. */
    id = stacks->last_stack_id =
        stacks->last_stack_id == UINT32_MAX ? FIRST_ID : stacks->last_stack_id + 1;
    g_hash_table_insert(space->stacks, g_bytes_new(addresses.items, size), GUINT_TO_POINTER(id));
    define(stacks, time_ns, TL_RECORD_stack, &(struct tl_stack_record){-space->pid, id, addresses});
    return id;
}

struct definer {
    struct tl_stacks *stacks;
    int64_t time_ns;
};

static uint64_t define_java_frame(void *context, struct tl_frame_record frame)
{
    const struct definer *definer = context;

    return tl_stacks_define_frame(definer->stacks, definer->time_ns, frame);
}

uint32_t tl_stacks_capture(struct tl_stacks *stacks, pid_t pid, int64_t time_ns,
                           const struct tl_snapshot *snapshot, bool in_kernel)
{
    struct tl_space *space = define_process(stacks, pid, time_ns);
    struct tl_unwound *unwound = &stacks->unwound;
    uint64_t kept[TL_MAX_UNWOUND_DEPTH + 3];
    uint8_t count = 0;
    uint64_t entry = 0;

    tl_unwind_snapshot(space, snapshot, unwound);
    tl_jvms_name_frames(&stacks->jvms, space, snapshot, unwound, define_java_frame,
                        &(struct definer){stacks, time_ns});
    stacks->outgrew_copy = !unwound->whole && tl_snapshot_could_reach(snapshot, unwound->frame_end);
    if (!unwound->whole)
        tl_snapshot_bridge_gap(snapshot, pid, unwound->frame_end);

    unsigned tracers = tl_tracer_frames_count(space, unwound);

    if (tracers || in_kernel)
        kept[count++] = (tracers ? TRACER_CODE : KERNEL_CODE) + 1;
    for (unsigned i = tracers; i < unwound->depth; i++) {
        struct tl_code_region *region = tl_space_find_code(space, unwound->addresses[i] - 1);

        /* Java's frames have their names, and a perf map may name other generated code. */
        if (i >= unwound->depth - unwound->named_depth || (region && !region->image)) {
            kept[count++] = unwound->addresses[i];
            continue;
        }
        /* What lies in no code may be no address at all, but the program's data. */
        if (!region) {
            if (!count || kept[count - 1] != UNKNOWN_CODE + 1)
                kept[count++] = UNKNOWN_CODE + 1;
            continue;
        }
        /* Here a wrapper only passes a call on. */
        if (tl_is_wrapper_code(region))
            continue;
        define_module(stacks, pid, time_ns, region);
        kept[count++] = unwound->addresses[i];
        if (entry || i + 1 >= unwound->depth - unwound->named_depth)
            continue;
        entry = tl_entry_find_missing(space, unwound->addresses[i], unwound->addresses[i + 1]);
        if (entry)
            kept[count++] = entry + 1;
    }
    if (!unwound->whole)
        kept[count++] = INCOMPLETE_STACK + 1;
    return intern(stacks, space, time_ns, (struct tl_record_addresses){kept, count});
}

uint32_t tl_stacks_define_futex(struct tl_stacks *stacks, pid_t pid, int64_t time_ns,
                                uint64_t address)
{
    struct tl_code_region *region =
        tl_space_find_data(define_process(stacks, pid, time_ns), address);

    if (region)
        define_module(stacks, pid, time_ns, region);
    define(stacks, time_ns, TL_RECORD_object,
           &(struct tl_object_record){-pid, ++stacks->last_object_id, TL_OBJECT_FUTEX, address,
                                      .name = ""});
    return stacks->last_object_id;
}

uint64_t tl_stacks_define_frame(struct tl_stacks *stacks, int64_t time_ns,
                                struct tl_frame_record frame)
{
    frame.id = tl_frame_id(&frame);
    define(stacks, time_ns, TL_RECORD_frame, &frame);
    return frame.id;
}

void tl_stacks_write_position(struct tl_stacks *stacks, pid_t pid, pid_t tid, int64_t at_ns,
                              struct tl_record_addresses ids, bool is_whole)
{
    uint64_t kept[TL_MAX_UNWOUND_DEPTH + 1];
    int64_t now_ns = tl_now_ns();

    memcpy(kept, ids.items, ids.count * sizeof *kept);
    kept[ids.count] = INCOMPLETE_STACK + 1;

    uint32_t stack = intern(stacks, define_process(stacks, pid, now_ns), now_ns,
                            (struct tl_record_addresses){kept, ids.count + !is_whole});

    tl_ctf_write_record(stacks->ctf, (struct tl_place){TL_STREAM_POLLED, now_ns},
                        TL_RECORD_position, &(struct tl_position_record){tid, at_ns, stack});
}
