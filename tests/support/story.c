#include "story.h"

#include <inttypes.h>

#include <string.h>

#include "testing.h"
#include "through_index.h"

/* Stories start here on the events' clock, so that 0 can keep its meaning of "unknown". */
#define ORIGIN_NS INT64_C(1000000000000)

struct teller {
    struct tl_builder *builder;
    GHashTable *objects; /* names to ids */
    uint32_t stack_count;
};

/* The words after the verb. Those that are absent read as "-". */
typedef const char *const *words;

static bool absent(const char *word)
{
    return strcmp(word, "-") == 0;
}

static int64_t number(const char *word, int64_t otherwise)
{
    gint64 value = otherwise;

    if (!absent(word) && !g_ascii_string_to_signed(word, 10, INT64_MIN, INT64_MAX, &value, NULL))
        fail_msg("'%s' is not a number", word);
    return value;
}

static int64_t instant(const char *word)
{
    return absent(word) ? 0 : ORIGIN_NS + number(word, 0);
}

#define SPELLED(name_of, count, word)                                    \
    ({                                                                   \
        int value_ = 0;                                                  \
        while (value_ < (count) && strcmp((name_of)(value_), word) != 0) \
            value_++;                                                    \
        if (value_ == (count))                                           \
            fail_msg("'%s' is unknown", word);                           \
        value_;                                                          \
    })

static enum tl_wait_kind wait_kind(const char *word)
{
    return SPELLED(tl_wait_kind_name, TL_WAIT_KIND_COUNT, word);
}

static struct tl_frame frame_of(char *text)
{
    char *bang = strchr(text, '!'), *colon = strrchr(text, ':');
    struct tl_frame frame = {.function = text, .module = "program"};
    char *tilde = strchr(text, '~');

    if (tilde) {
        *tilde++ = '\0';
        frame.idling = strcmp(tilde, "spins") == 0    ? TL_IDLING_SPINS
                       : strcmp(tilde, "looks") == 0  ? TL_IDLING_LOOKS
                       : strcmp(tilde, "checks") == 0 ? TL_IDLING_CHECKS
                                                      : TL_IDLING_FORWARDS;
    }

    if (colon && g_ascii_isdigit(colon[1])) {
        *colon = '\0';
        frame.file = "program.c";
        frame.offset = frame.line = number(colon + 1, 0);
    }
    if (bang) {
        *bang = '\0';
        frame.module = text;
        frame.function = bang + 1;
        frame.language = strcmp(text, "python") == 0 || strcmp(text, "java") == 0;
        frame.system = g_str_has_prefix(text, "lib");
    }
    frame.named = !strstr(frame.function, "+0x");
    return frame;
}

static uint32_t stack_id(struct teller *teller, const char *text)
{
    if (absent(text))
        return 0;
    g_auto(GStrv) parts = g_strsplit(text, "<", -1);
    uint32_t depth = g_strv_length(parts);
    g_autofree struct tl_frame *frames = g_new(struct tl_frame, depth);

    for (uint32_t i = 0; i < depth; i++)
        frames[i] = frame_of(parts[i]);
    tl_builder_feed(
        &(struct tl_event){.type = TL_EVENT_STACK, .stack = {++teller->stack_count, depth, frames}},
        teller->builder);
    return teller->stack_count;
}

static uint32_t define_object(struct teller *teller, const char *name, enum tl_object_kind kind,
                              uint32_t made_at, uint64_t shared_key)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(teller->objects, name));
    const char *open = strchr(name, '['), *close = strchr(name, ']');
    g_autofree char *variable = open && close
                                    ? g_strdup_printf("%.*s%s", (int)(open + 1 - name), name, close)
                                    : g_strdup(name);
    bool named = name[0] != '@';

    id = id ? id : g_hash_table_size(teller->objects) + 1;
    g_hash_table_insert(teller->objects, g_strdup(name), GUINT_TO_POINTER(id));
    tl_builder_feed(&(struct tl_event){.type = TL_EVENT_OBJECT,
                                       .object = {.id = id,
                                                  .kind = kind,
                                                  .made_at = made_at,
                                                  .shared_key = shared_key,
                                                  .name = named ? name : NULL,
                                                  .variable = named ? variable : NULL}},
                    teller->builder);
    return id;
}

static uint32_t object_id(struct teller *teller, const char *name)
{
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(teller->objects, name));

    return id || absent(name) ? id : define_object(teller, name, TL_OBJECT_UNKNOWN, 0, 0);
}

#define VERB(name)                                                                         \
    static void tell_##name(struct teller *teller G_GNUC_UNUSED, words word G_GNUC_UNUSED, \
                            struct tl_event *event)

VERB(begin)
{
    event->task.parent_tid = number(word[0], 0);
    event->task.pid = number(word[1], 1);
    event->task.preexisting = strcmp(word[2], "preexisting") == 0;
}

VERB(name)
{
    event->name.text = word[0];
    event->name.exec = strcmp(word[1], "exec") == 0;
}

VERB(thread)
{
    event->thread.tracer = strcmp(word[0], "tracer") == 0;
    event->thread.routine = event->thread.tracer ? 0 : stack_id(teller, word[0]);
    event->thread.created_at = stack_id(teller, word[1]);
    event->thread.creator_tid = (int32_t)number(word[2], 0);
    event->thread.begin_ns = event->time_ns;
    event->thread.pid = 1;
}

VERB(in)
{
    event->cpu = number(word[0], 0);
}

VERB(preempt)
{
    event->switch_out.preempted = true;
}

VERB(waking)
{
    event->waking.waker_tid = number(word[0], 0);
}

VERB(reason)
{
    event->block_reason.kind = wait_kind(word[0]);
    event->block_reason.name = word[1];
    event->block_reason.stack = stack_id(teller, word[2]);
}

VERB(wait)
{
    event->wait.kind = wait_kind(word[0]);
    event->wait.object = object_id(teller, word[1]);
    event->wait.begin_ns = instant(word[2]);
    event->wait.end_ns = instant(word[3]);
    event->wait.stack = stack_id(teller, word[4]);
    event->wait.value =
        g_ascii_isdigit(word[5][0]) ? number(word[5], 0) : object_id(teller, word[5]);
    if (!absent(word[6]))
        event->wait.outcome = SPELLED(tl_outcome_name, TL_OUTCOME_COUNT, word[6]);
    event->wait.endless = !absent(word[7]);
}

VERB(timed)
{
    event->hold_sample.object = object_id(teller, word[0]);
    event->hold_sample.end_ns = event->time_ns;
    event->hold_sample.begin_ns = event->time_ns - number(word[1], 0);
    event->hold_sample.count = number(word[2], 1);
    event->hold_sample.taken_at = stack_id(teller, word[3]);
}

VERB(hold)
{
    event->hold.object = object_id(teller, word[0]);
    event->hold.begin_ns = instant(word[1]);
    event->hold.end_ns = instant(word[2]);
    event->hold.held_ns = event->hold.end_ns - event->hold.begin_ns;
    event->hold.taken_at = stack_id(teller, word[3]);
    event->hold.count = 1;
    event->hold.flags = TL_HOLD_WHOLE_STACK;
    for (words flag = word + 4; !absent(*flag); flag++) {
        const char *value = strchr(*flag, '=');

        if (strcmp(*flag, "shared") == 0) {
            event->hold.flags |= TL_HOLD_SHARED;
        } else if (strcmp(*flag, "unfinished") == 0) {
            event->hold.flags |= TL_HOLD_UNFINISHED;
        } else if (g_str_has_prefix(*flag, "count=")) {
            event->hold.count = number(value + 1, 0);
        } else if (g_str_has_prefix(*flag, "held=")) {
            event->hold.held_ns = number(value + 1, 0);
        } else {
            assert_true(g_str_has_prefix(*flag, "released="));
            event->hold.released_at = stack_id(teller, value + 1);
            event->hold.flags &= ~TL_HOLD_WHOLE_STACK;
        }
    }
}

VERB(wake)
{
    event->wake.at_ns = event->time_ns;
    event->wake.object = object_id(teller, word[0]);
    event->wake.stack = stack_id(teller, word[1]);
    event->wake.count = strcmp(word[2], "all") == 0 ? UINT32_MAX : number(word[2], 1);
}

VERB(tally)
{
    event->tally.kind = wait_kind(word[0]);
    event->tally.object = object_id(teller, word[1]);
    event->tally.count = number(word[2], 0);
    event->tally.stack = stack_id(teller, word[3]);
    event->tally.bytes = number(word[4], 0);
    event->tally.time_ns = number(word[5], 0);
}

VERB(sum)
{
    static const char *const kinds[TL_SUM_KIND_COUNT] = {"calls", "brief", "allocated", "freed",
                                                         "freed-elsewhere"};

    while (!g_str_equal(kinds[event->sum.kind], word[0]))
        assert_true(++event->sum.kind < TL_SUM_KIND_COUNT);
    event->sum.stack = stack_id(teller, word[1]);
    event->sum.count = number(word[2], 0);
    event->sum.amount = number(word[3], 0);
    event->sum.time_ns = number(word[4], 0);
}

VERB(transfer)
{
    event->transfer.kind = wait_kind(word[0]);
    event->transfer.object = object_id(teller, word[1]);
    event->transfer.begin_ns = instant(word[2]);
    event->transfer.end_ns = instant(word[3]);
    event->transfer.bytes = number(word[4], 0);
    event->transfer.interface = absent(word[5]) ? TL_TRANSFER_LIBAIO : TL_TRANSFER_POSIX_AIO;
}

VERB(trip)
{
    event->round_trips.listener = define_object(teller, word[0], TL_OBJECT_SOCKET, 0, 0);
    event->round_trips.begin_ns = instant(word[1]);
    event->round_trips.end_ns = instant(word[2]);
    event->round_trips.flags = number(word[3], 0);
}

VERB(close)
{
    event->span.kind = SPELLED(tl_span_kind_name, TL_SPAN_KIND_COUNT, word[0]);
    event->span.end_ns = event->time_ns;
}

VERB(span)
{
    tell_close(teller, word, event);
    event->span.name = absent(word[1]) ? NULL : word[1];
    event->span.begin_ns = instant(word[2]);
    event->span.end_ns = instant(word[3]);
    event->span.stack = stack_id(teller, word[4]);
    event->span.part = strcmp(word[5], "prepare") == 0 ? TL_QUERY_PREPARE
                       : strcmp(word[5], "later") == 0 ? TL_QUERY_LATER
                                                       : TL_QUERY_FIRST;
    event->span.gaps_ns = number(word[6], 0);
}

VERB(resume)
{
    event->pause.at_ns = event->time_ns;
    event->pause.scope = g_str_equal(word[0], "run")       ? TL_PAUSE_RUN
                         : g_str_equal(word[0], "process") ? TL_PAUSE_PROCESS
                                                           : TL_PAUSE_THREAD;
}

VERB(pause)
{
    tell_resume(teller, word, event);
    event->pause.paused = true;
}

VERB(position)
{
    event->position.at_ns = event->time_ns;
    event->position.stack = stack_id(teller, word[0]);
}

VERB(label)
{
    event->label.name = word[0];
}

VERB(sample)
{
    event->sample.stack = stack_id(teller, word[0]);
}

VERB(found)
{
    event->found.runnable = strcmp(word[0], "runnable") == 0;
}

VERB(clocks)
{
    event->cpu_clock.cpu_ns = number(word[0], 0);
    event->cpu_clock.polled = !absent(word[1]) && strcmp(word[4], "own") != 0;
    event->cpu_clock.queued_ns = number(word[1], 0);
    event->cpu_clock.sleeps = number(word[2], 0);
    event->cpu_clock.preemptions = number(word[3], 0);
    event->cpu_clock.runnable = strcmp(word[4], "runnable") == 0;
}

VERB(step)
{
    event->step.down = strcmp(word[0], "down") == 0;
}

VERB(counter)
{
    event->counter.name = word[0];
    event->counter.value = number(word[1], 0);
    event->counter.flags = number(word[2], 0);
}

VERB(loss)
{
    event->loss.source = strcmp(word[0], "wrappers") == 0 ? TL_LOSS_WRAPPERS : TL_LOSS_SCHEDULER;
    event->loss.begin_ns = instant(word[1]);
    event->loss.end_ns = instant(word[2]);
    event->loss.count = number(word[3], 0);
}

static const struct verb {
    const char *name;
    enum tl_event_type type;
    void (*fill)(struct teller *, words, struct tl_event *);
} verbs[] = {
    {"begin", TL_EVENT_TASK_BEGIN, tell_begin},
    {"name", TL_EVENT_TASK_NAME, tell_name},
    {"thread", TL_EVENT_THREAD, tell_thread},
    {"end", TL_EVENT_TASK_END, NULL},
    {"in", TL_EVENT_SWITCH_IN, tell_in},
    {"out", TL_EVENT_SWITCH_OUT, NULL},
    {"preempt", TL_EVENT_SWITCH_OUT, tell_preempt},
    {"waking", TL_EVENT_WAKING, tell_waking},
    {"reason", TL_EVENT_BLOCK_REASON, tell_reason},
    {"wait", TL_EVENT_WAIT, tell_wait},
    {"hold", TL_EVENT_HOLD, tell_hold},
    {"timed", TL_EVENT_HOLD_SAMPLE, tell_timed},
    {"wake", TL_EVENT_WAKE, tell_wake},
    {"tally", TL_EVENT_TALLY, tell_tally},
    {"sum", TL_EVENT_SUM, tell_sum},
    {"transfer", TL_EVENT_TRANSFER, tell_transfer},
    {"span", TL_EVENT_SPAN, tell_span},
    {"close", TL_EVENT_SPAN_END, tell_close},
    {"trip", TL_EVENT_ROUND_TRIPS, tell_trip},
    {"sample", TL_EVENT_SAMPLE, tell_sample},
    {"position", TL_EVENT_POSITION, tell_position},
    {"label", TL_EVENT_THREAD_LABEL, tell_label},
    {"found", TL_EVENT_TASK_FOUND, tell_found},
    {"clocks", TL_EVENT_CPU_CLOCK, tell_clocks},
    {"pause", TL_EVENT_PAUSE, tell_pause},
    {"resume", TL_EVENT_PAUSE, tell_resume},
    {"step", TL_EVENT_STEP, tell_step},
    {"counter", TL_EVENT_COUNTER, tell_counter},
    {"loss", TL_EVENT_LOSS, tell_loss},
};

static void tell_line(struct teller *teller, const char *line, GHashTable *cores)
{
    g_auto(GStrv) parts = g_strsplit(line, " ", -1);
    const char *word[16];

    for (guint i = 0, count = g_strv_length(parts); i < G_N_ELEMENTS(word); i++)
        word[i] = i < count ? parts[i] : "-";
    struct tl_event event = {.time_ns = instant(word[0]), .tid = number(word[1], 0)};
    const struct verb *verb = verbs;

    if (strcmp(word[2], "object") == 0) {
        define_object(teller, word[3], SPELLED(tl_object_kind_name, TL_OBJECT_KIND_COUNT, word[4]),
                      stack_id(teller, word[5]), number(word[6], 0));
        return;
    }
    while (strcmp(verb->name, word[2]) != 0) {
        if (++verb == verbs + G_N_ELEMENTS(verbs))
            fail_msg("no verb in '%s'", line);
    }
    event.type = verb->type;
    event.cpu = GPOINTER_TO_INT(g_hash_table_lookup(cores, GINT_TO_POINTER(event.tid)));
    if (verb->fill)
        verb->fill(teller, word + 3, &event);
    g_hash_table_insert(cores, GINT_TO_POINTER(event.tid), GINT_TO_POINTER(event.cpu));
    tl_builder_feed(&event, teller->builder);
}

static void cut_startup(struct tl_run *run, const char *stretch)
{
    g_auto(GStrv) ends = g_strsplit(stretch, ",", 2);

    run->startup_begin_ns = instant(ends[0]);
    run->startup_end_ns = instant(ends[1]);
    run->start_ns += run->startup_end_ns - run->startup_begin_ns;
}

static struct tl_run *run_of(char *const *settings, const char **skip)
{
    struct tl_run *run = tl_run_create();

    run->scheduler = strcmp(settings[0], "clocks") == 0
                         ? TL_SCHEDULER_CLOCKS
                         : SPELLED(tl_scheduler_name, TL_SCHEDULER_TRACEPOINTS + 1, settings[0]);
    run->start_ns = ORIGIN_NS;
    run->pid = 1;
    run->exit_status = 0;
    run->contention = true;
    g_strfreev(run->command);
    run->command = g_strsplit("program", " ", -1);
    for (char *const *setting = settings + 1; *setting; setting++) {
        const char *value = strchr(*setting, '=');

        if (g_str_has_prefix(*setting, "cpus="))
            run->cpus = number(value + 1, 0);
        else if (g_str_has_prefix(*setting, "quota="))
            run->cpu_quota = g_ascii_strtod(value + 1, NULL);
        else if (g_str_has_prefix(*setting, "end="))
            run->end_ns = instant(value + 1);
        else if (g_str_has_prefix(*setting, "startup="))
            cut_startup(run, value + 1);
        else if (g_str_has_prefix(*setting, "skip="))
            *skip = value + 1;
        else if (g_str_has_prefix(*setting, "period="))
            run->sampling =
                (struct tl_run_sampling){"cpu-clock", number(value + 1, 0), .is_clock = true};
        else if (g_str_has_prefix(*setting, "inherits="))
            run->outside_pipes = g_strsplit(value + 1, ",", -1);
        else if (strcmp(*setting, "just-my-code") == 0)
            continue;
        else if (strcmp(*setting, "bare") == 0)
            run->contention = false;
        else
            fail_msg("'%s' is no setting", *setting);
    }
    return run;
}

static int compare_lines(const void *a, const void *b)
{
    return TL_COMPARE(g_ascii_strtoll(*(char *const *)a, NULL, 10),
                      g_ascii_strtoll(*(char *const *)b, NULL, 10));
}

struct story *story_tell_lines(const char *const *lines)
{
    g_auto(GStrv) settings = g_strsplit(lines[0], " ", -1);
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    g_autoptr(GHashTable) objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) cores = g_hash_table_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    const char *skip[2] = {NULL};
    struct tl_run *run = run_of(settings, skip);
    struct tl_model_options options = {.skip_frames = skip,
                                       .just_my_code = strstr(lines[0], "just-my-code")};
    struct teller teller = {tl_builder_create(&options), objects, 0};
    struct story *told = g_new0(struct story, 1);

    for (const char *const *line = lines + 1; *line; line++)
        g_ptr_array_add(ordered, (void *)*line);
    g_ptr_array_sort(ordered, compare_lines);
    for (guint i = 0; i < ordered->len; i++)
        tell_line(&teller, ordered->pdata[i], cores);
    told->model = tl_builder_finish(teller.builder, run, &error);
    if (!told->model)
        fail_msg("%s", error->message);
    told->model = through_an_index(told->model);
    story_filter(told, NULL);
    return told;
}

void story_destroy(struct story *told)
{
    tl_results_destroy(told->results);
    tl_selection_destroy(told->selection);
    tl_model_destroy(told->model);
    g_free(told);
}

void story_filter(struct story *told, const struct tl_filter *filter)
{
    g_autoptr(GError) error = NULL;

    tl_results_destroy(told->results);
    tl_selection_destroy(told->selection);
    told->selection = tl_selection_create(told->model, filter, &error);
    if (!told->selection)
        fail_msg("%s", error->message);
    told->results = tl_results_create(told->selection);
}

const struct tl_thread *story_thread(const struct story *told, int32_t tid)
{
    for (guint i = 0; i < told->model->threads->len; i++) {
        const struct tl_thread *thread = told->model->threads->pdata[i];

        if (thread->tid == tid)
            return thread;
    }
    fail_msg("no thread %d", tid);
    return NULL;
}

/*
 * A story's chart or page loads fontconfig, which keeps its configuration until the process ends.
 * LeakSanitizer calls this.
 */
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig";
}

void assert_timeline(const struct tl_thread *thread, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (uint32_t i = 0; i < thread->segment_count; i++) {
        struct tl_segment segment = tl_thread_segment(thread, i);

        g_string_append_printf(text, "%s%s %" PRId64 "-%" PRId64, i ? ", " : "",
                               tl_state_name(segment.state), segment.start_ns, segment.end_ns);
    }
    assert_string_equal(text->str, expected);
}
