#include "cores.h"

#include <glib.h>
#include <stdint.h>

bool tl_cores_have(const struct tl_core_set *cores, int cpu)
{
    return CPU_ISSET_S(cpu, sizeof cores->words, cores->words);
}

int tl_cores_count(const struct tl_core_set *cores)
{
    return CPU_COUNT_S(sizeof cores->words, cores->words);
}

bool tl_cores_cover(const struct tl_core_set *cores, const struct tl_core_set *part)
{
    struct tl_core_set common;

    CPU_AND_S(sizeof common.words, common.words, cores->words, part->words);
    return CPU_EQUAL_S(sizeof common.words, common.words, part->words);
}

bool tl_cores_add_listed(struct tl_core_set *cores, const char *path)
{
    g_autofree char *text = NULL;
    bool found = false;

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    for (char *at = text; g_ascii_isdigit(*at); at += *at == ',') {
        uint64_t cpu = g_ascii_strtoull(at, &at, 10);
        uint64_t last = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : cpu;

        for (; cpu <= MIN(last, TL_MAX_WATCHED_CPUS - 1); cpu++) {
            CPU_SET_S(cpu, sizeof cores->words, cores->words);
            found = true;
        }
    }
    return found;
}

struct tl_core_set tl_cores_allowed(pid_t tid)
{
    struct tl_core_set cores = {0};

    sched_getaffinity(tid, sizeof cores.words, cores.words);
    return cores;
}
