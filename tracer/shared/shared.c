/* Makes the shared memory, and says at the end what the wrappers missed. */
#include "shared.h"
#include "reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LISTED_NAMES 5

static const char *const shortfall_texts[TL_SHORTFALL_COUNT] = {
    [TL_SHORT_OF_THREAD_SLOTS] =
        "Threads that had no wrappers, because too many were alive at once",
    [TL_SHORT_OF_OBJECTS] = "Calls left out, because a process had too many locks and files",
    [TL_SHORT_OF_STACKS] = "Calls with no stack, because a process had too many different ones",
    [TL_SHORT_OF_TRANSFERS] = "Asynchronous transfers left out, because too many were in flight",
    [TL_SHORT_OF_SUMS] = "Function calls or allocations left out, for want of room to count them",
    [TL_SHORT_OF_MALLOC] =
        "Programs whose allocations were not seen, because they have a malloc of their own",
    [TL_SHORT_OF_CALLS] =
        "Function calls left out, because a signal handler interrupted the timing of another",
    [TL_SHORT_OF_THREAD_IDS] =
        "Threads that had no wrappers, in a PID namespace with its own /proc",
    [TL_SHORT_OF_SYSTEM_CALLS] =
        "Processes whose wrappers stopped, because they set up a seccomp filter",
};

static struct tl_layout *attach_new_segment(int *segment, GError **error)
{
    *segment = shmget(IPC_PRIVATE, sizeof(struct tl_layout), 0600);
    void *memory = *segment < 0 ? NULL : shmat(*segment, NULL, 0);
    int cause = errno;
    /* Linux lets others attach a removed segment for as long as somebody has it. */
    if (*segment >= 0)
        shmctl(*segment, IPC_RMID, NULL);
    if (memory && (intptr_t)memory != -1)
        return memory;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
                "cannot get %zu MiB of System V shared memory: %s", sizeof(struct tl_layout) >> 20,
                g_strerror(cause));
    return NULL;
}

static int compare_names(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

struct tl_shared *tl_shared_create(const struct tl_shared_options *options, tl_shared_sink *sink,
                                   void *context, GError **error)
{
    int segment;
    struct tl_layout *layout = attach_new_segment(&segment, error);
    if (!layout)
        return NULL;
    layout->cookie = (uint64_t)g_random_int() << 32 | g_random_int();
    layout->recorder_pid = getpid();
    layout->call_rules = options->call_rules;
    layout->call_rules.minimum_ns = options->call_rules.minimum_ns ?: TL_DEFAULT_MINIMUM_CALL_NS;
    layout->load_everywhere = options->load_everywhere;
    layout->wants_last_clocks = options->wants_last_clocks;
    layout->keeps_window = options->keeps_window;
    layout->lttng_processes_left = options->lttng_processes_left;
    layout->lttng_descriptor_count = options->lttng_descriptor_count;
    g_strlcpy(layout->lttng_home, options->lttng_home ?: "", sizeof layout->lttng_home);
    layout->programs = options->programs;
    struct stat status;
    if (stat("/proc/self/ns/pid", &status) == 0)
        layout->pid_namespace_inode = status.st_ino;
    if (stat("/proc", &status) == 0)
        layout->proc_device = status.st_dev;

    struct tl_shared *shared = g_new(struct tl_shared, 1);
    *shared = (struct tl_shared){
        .layout = layout,
        .segment = segment,
        .options = *options,
        .sink = sink,
        .context = context,
        .lossless_until_ns = tl_read_clock_ns(CLOCK_MONOTONIC),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .unwrapped_names = g_tree_new_full(compare_names, NULL, g_free, NULL),
    };
    return shared;
}

void tl_shared_destroy(struct tl_shared *shared)
{
    if (!shared)
        return;
    shared->layout->is_stopped = true;
    shmdt(shared->layout);
    g_hash_table_unref(shared->processes);
    g_clear_pointer(&shared->stated_tallies, g_hash_table_unref);
    g_tree_unref(shared->unwrapped_names);
    g_free(shared);
}

char **tl_shared_add_to_environment(const struct tl_shared *shared, char **environment)
{
    g_autofree char *value =
        g_strdup_printf("%d:%" PRIu64, shared->segment, shared->layout->cookie);
    return g_environ_setenv(environment, TL_SHARED_VARIABLE, value, TRUE);
}

struct tl_control *tl_shared_control(struct tl_shared *shared)
{
    return &shared->layout->control;
}

unsigned tl_shared_count_images(const struct tl_shared *shared)
{
    return shared->layout->image_count;
}

bool tl_shared_read_startup(const struct tl_shared *shared, int64_t *begin_ns, int64_t *end_ns)
{
    *end_ns = (int64_t)shared->layout->startup_end_ns;
    *begin_ns = (int64_t)shared->layout->startup_begin_ns;
    return *begin_ns > 0 && *begin_ns < *end_ns;
}

static char *describe_unwrapped(GTree *names)
{
    GString *text = g_string_new("Programs that had no wrappers, being static, setuid, 32-bit or "
                                 "for musl, or started with a small address space, no access to "
                                 "the library, another environment or another IPC namespace:");
    GTreeNode *node = g_tree_node_first(names);
    for (int i = 0; node && i < MAX_LISTED_NAMES; i++, node = g_tree_node_next(node))
        g_string_append_printf(text, "%s %s", i ? "," : "", (const char *)g_tree_node_key(node));
    if (node)
        g_string_append_printf(text, " and %d more", g_tree_nnodes(names) - MAX_LISTED_NAMES);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static void add_count(GPtrArray *sentences, const char *text, uint64_t count)
{
    if (count > 0)
        g_ptr_array_add(sentences, g_strdup_printf("%s: %" PRIu64 ".", text, count));
}

char **tl_shared_list_missing(const struct tl_shared *shared)
{
    GPtrArray *sentences = g_ptr_array_new();
    for (int i = 0; i < TL_SHORTFALL_COUNT; i++)
        add_count(sentences, shortfall_texts[i], shared->layout->shortfalls[i]);
    /* A window tells of its own losses, by its events. */
    add_count(sentences, "Events lost, because the recorder fell behind the program",
              shared->options.keeps_window ? 0 : shared->lost_count);
    add_count(sentences,
              "Threads that were killed while writing an event, which can cost their process its "
              "last events",
              shared->cut_event_count);
    if (g_tree_nnodes(shared->unwrapped_names) > 0)
        g_ptr_array_add(sentences, describe_unwrapped(shared->unwrapped_names));
    tl_shared_list_unmatched(shared, sentences);
    g_ptr_array_add(sentences, NULL);
    return (char **)g_ptr_array_free(sentences, FALSE);
}
