#include "positions.h"

#include "reader.h"

#include "tracer/record/system/clock.h"
#include "tracer/record/unwind/remote.h"

/* Samples that queued are handled together, and one reading serves them all. */
#define LEAST_INTERVAL_NS TL_MILLISECOND_NS
#define MAX_THREADS 8192
#define MAX_CACHED 65536

/* The file's own addresses. All are 0 in a file that is no interpreter. */
struct exports {
    uint64_t runtime, version, code_type;
};

struct known_thread {
    uintptr_t state;
    int64_t read_ns;
};

struct tl_cpython_positions {
    GHashTable *exports; /* by struct tl_image */
    GHashTable *threads; /* struct known_thread, by tid */
    GHashTable *frames;  /* the ids of frames, by their code's fingerprint */
    struct tl_remote_memory memory;
};

static struct tl_cpython_positions *create(void)
{
    struct tl_cpython_positions *positions = g_new0(struct tl_cpython_positions, 1);

    positions->exports = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    positions->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    positions->frames = g_hash_table_new(NULL, NULL);
    return positions;
}

void tl_cpython_positions_destroy(struct tl_cpython_positions *positions)
{
    if (!positions)
        return;
    g_hash_table_unref(positions->exports);
    g_hash_table_unref(positions->threads);
    g_hash_table_unref(positions->frames);
    g_free(positions);
}

static const struct exports *exports_of(struct tl_cpython_positions *positions,
                                        struct tl_image *image)
{
    struct exports *exports = g_hash_table_lookup(positions->exports, image);

    if (exports)
        return exports;
    exports = g_new0(struct exports, 1);
    g_hash_table_insert(positions->exports, image, exports);
    if (tl_is_cpython_file(image->path))
        *exports = (struct exports){tl_image_find_export(image, "_PyRuntime"),
                                    tl_image_find_export(image, "Py_Version"),
                                    tl_image_find_export(image, "PyCode_Type")};
    return exports;
}

/* Sets the reader up for the interpreter in the last stack, and returns its _PyRuntime; or 0. */
static uintptr_t find_interpreter(struct tl_cpython_positions *positions, struct tl_stacks *stacks,
                                  pid_t pid, struct tl_cpython_reader *reader)
{
    struct tl_space *space = tl_spaces_require(stacks->spaces, pid);

    for (unsigned i = 0; i < stacks->unwound.depth; i++) {
        const struct tl_code_region *region =
            tl_space_find_code(space, stacks->unwound.addresses[i] - 1);
        const struct exports *exports =
            region && region->image ? exports_of(positions, region->image) : NULL;

        if (!exports || !exports->runtime || !exports->version || !exports->code_type)
            continue;
        reader->code_type = exports->code_type + region->bias;
        reader->layout = tl_cpython_find_layout(
            tl_cpython_word(reader, exports->version + region->bias),
            tl_cpython_word(reader, reader->code_type + TL_CPYTHON_TYPE_BASIC_SIZE));
        return reader->layout ? exports->runtime + region->bias : 0;
    }
    return 0;
}

static bool is_running_state_of(const struct tl_cpython_reader *reader, uintptr_t state, pid_t tid)
{
    return state && tl_cpython_word(reader, state + reader->layout->thread.tid) == (uintptr_t)tid &&
           tl_cpython_walk_begin(reader, state).next;
}

static uintptr_t find_thread_state(const struct tl_cpython_reader *reader, uintptr_t runtime,
                                   pid_t tid)
{
    uintptr_t interpreter = tl_cpython_word(reader, runtime + reader->layout->main_interpreter);
    uintptr_t state = tl_cpython_word(reader, interpreter + reader->layout->first_thread);

    for (unsigned steps = 0; state && steps < MAX_THREADS; steps++) {
        if (is_running_state_of(reader, state, tid))
            return state;
        state = tl_cpython_word(reader, state + TL_CPYTHON_THREAD_NEXT);
    }
    return 0;
}

/* Another code object may come to lie at an address, but hardly with all of these the same. */
static void *fingerprint(const struct tl_cpython_reader *reader, pid_t pid,
                         const struct tl_cpython_frame *frame)
{
    static const unsigned members[] = {TL_CPYTHON_OBJECT_TYPE, TL_CPYTHON_OBJECT_SIZE,
                                       TL_CPYTHON_CODE_FILE, TL_CPYTHON_CODE_FUNCTION,
                                       TL_CPYTHON_CODE_LINES};
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = (pid * odd + frame->instruction) * odd;

    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        hash = (hash + tl_cpython_word(reader, frame->code + members[i])) * odd;
    return GSIZE_TO_POINTER(hash);
}

/* 0 for a frame that is left out, or that the thread changed while it was being read. */
static uint64_t identify(struct tl_cpython_positions *positions, struct tl_stacks *stacks,
                         const struct tl_cpython_reader *reader,
                         const struct tl_cpython_frame *frame)
{
    void *key = fingerprint(reader, positions->memory.pid, frame);
    uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(positions->frames, key));
    struct tl_cpython_place place;

    if (id || !tl_cpython_describe(reader, frame, &place))
        return id;
    id = tl_stacks_define_frame(stacks, tl_now_ns(), place.record);
    g_hash_table_insert(positions->frames, key, GSIZE_TO_POINTER(id));
    return id;
}

static void write_position(struct tl_cpython_positions *positions, struct tl_stacks *stacks,
                           const struct tl_cpython_reader *reader, uintptr_t state, pid_t tid)
{
    struct tl_cpython_frame frames[TL_MAX_UNWOUND_DEPTH];
    uint64_t ids[TL_MAX_UNWOUND_DEPTH];
    unsigned count = 0, depth = 0;

    /* First all the frames, which change. Their code does not. */
    tl_remote_memory_begin(&positions->memory, positions->memory.pid);

    struct tl_cpython_walk walk = tl_cpython_walk_begin(reader, state);
    int64_t at_ns = tl_now_ns();

    while (count < G_N_ELEMENTS(frames) && tl_cpython_walk_next(reader, &walk, &frames[count]))
        count++;
    /* A whole stack ends where C code called the evaluator. */
    if (count == 0 || (!walk.next && !frames[count - 1].entry))
        return;
    for (unsigned i = 0; i < count; i++) {
        ids[depth] = identify(positions, stacks, reader, &frames[i]);
        depth += ids[depth] != 0;
    }
    if (depth > 0)
        tl_stacks_write_position(stacks, positions->memory.pid, tid, at_ns,
                                 (struct tl_record_addresses){ids, depth}, !walk.next);
}

static struct known_thread *require_thread(struct tl_cpython_positions *positions, pid_t tid)
{
    if (g_hash_table_size(positions->threads) > MAX_CACHED)
        g_hash_table_remove_all(positions->threads);
    if (g_hash_table_size(positions->frames) > MAX_CACHED)
        g_hash_table_remove_all(positions->frames);

    struct known_thread *thread = g_hash_table_lookup(positions->threads, GINT_TO_POINTER(tid));

    if (!thread) {
        thread = g_new0(struct known_thread, 1);
        g_hash_table_insert(positions->threads, GINT_TO_POINTER(tid), thread);
    }
    return thread;
}

void tl_cpython_positions_note(struct tl_cpython_positions **state, struct tl_stacks *stacks,
                               pid_t pid, pid_t tid)
{
    struct tl_cpython_positions *positions = *state = *state ?: create();
    struct tl_cpython_reader reader = {.read = tl_remote_memory_read,
                                       .context = &positions->memory};

    tl_remote_memory_begin(&positions->memory, pid);

    uintptr_t runtime = find_interpreter(positions, stacks, pid, &reader);
    struct known_thread *thread = runtime ? require_thread(positions, tid) : NULL;

    if (!thread || tl_now_ns() < thread->read_ns + LEAST_INTERVAL_NS)
        return;
    if (!is_running_state_of(&reader, thread->state, tid))
        thread->state = find_thread_state(&reader, runtime, tid);
    if (thread->state)
        write_position(positions, stacks, &reader, thread->state, tid);
    thread->read_ns = tl_now_ns();
}
