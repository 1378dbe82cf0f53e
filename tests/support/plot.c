#include "plot.h"

#include <inttypes.h>
#include <math.h>

#define MAX_TID 64

struct plot {
    GPtrArray *lines;
    struct actor {
        bool exists;
        int cpu;
        int64_t now_ns;
    } actors[MAX_TID + 1];
};

void plot_say(struct plot *plot, int tid, const char *format, ...)
{
    GString *line = g_string_new(NULL);
    va_list arguments;

    g_string_printf(line, "%" PRId64 " %d ", plot->actors[tid].now_ns, tid);
    va_start(arguments, format);
    g_string_append_vprintf(line, format, arguments);
    va_end(arguments);
    g_ptr_array_add(plot->lines, g_string_free(line, false));
}

struct plot *plot_begin(const char *settings)
{
    struct plot *plot = g_new0(struct plot, 1);

    plot->lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(plot->lines, g_strdup(settings));
    plot->actors[1].exists = true;
    plot_say(plot, 1, "begin");
    plot_say(plot, 1, "thread main");
    plot_say(plot, 1, "in 0");
    return plot;
}

struct story *plot_tell(struct plot *plot)
{
    g_autofree struct plot *owned = plot;
    g_autoptr(GPtrArray) lines = owned->lines;

    for (int tid = MAX_TID; tid > 0; tid--) {
        if (plot->actors[tid].exists)
            plot_say(plot, tid, "end");
    }
    g_ptr_array_add(lines, NULL);
    return story_tell_lines((const char *const *)lines->pdata);
}

struct story *plot_join_and_tell(struct plot *plot, int last_tid)
{
    for (int tid = 2; tid <= last_tid; tid++)
        plot_join(plot, 1, tid);
    return plot_tell(plot);
}

void plot_spawn(struct plot *plot, int tid, const char *routine)
{
    plot->actors[tid] = (struct actor){true, tid - 1, plot->actors[1].now_ns};
    plot_say(plot, tid, "begin 1");
    plot_say(plot, tid, "thread %s", routine);
    plot_say(plot, tid, "in %d", plot->actors[tid].cpu);
}

void plot_work(struct plot *plot, int tid, double ms)
{
    plot->actors[tid].now_ns += llround(ms * MS);
}

void plot_work_in(struct plot *plot, int tid, int ms, const char *stack)
{
    while (ms-- > 0) {
        plot_work(plot, tid, 0.5);
        if (stack)
            plot_say(plot, tid, "sample %s", stack);
        plot_work(plot, tid, 0.5);
    }
}

void plot_queue(struct plot *plot, int tid, double ms, int cpu)
{
    plot_say(plot, tid, "preempt");
    plot_work(plot, tid, ms);
    plot->actors[tid].cpu = cpu;
    plot_say(plot, tid, "in %d", cpu);
}

void plot_wait(struct plot *plot, int tid, double ms, const char *what, const char *rest)
{
    struct actor *actor = &plot->actors[tid];
    int64_t begin_ns = actor->now_ns;

    if (ms <= 0)
        return;
    plot_say(plot, tid, "out");
    plot_work(plot, tid, ms);
    plot_say(plot, tid, "in %d", actor->cpu);
    plot_say(plot, tid, "wait %s %" PRId64 " %" PRId64 " %s", what, begin_ns, actor->now_ns, rest);
}

void plot_join(struct plot *plot, int tid, int joined)
{
    g_autofree char *rest = g_strdup_printf("main %d", joined);

    plot_wait(plot, tid, (double)(plot->actors[joined].now_ns - plot->actors[tid].now_ns) / MS,
              "join -", rest);
}

void plot_release(struct plot *plot, int tid, double held_ms, const char *lock, const char *rest)
{
    int64_t now_ns = plot->actors[tid].now_ns;

    plot_say(plot, tid, "hold %s %" PRId64 " %" PRId64 " %s", lock,
             now_ns - (int64_t)llround(held_ms * MS), now_ns, rest);
}
