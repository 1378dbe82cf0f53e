#include "cgroup.h"

#include "procfs.h"

/* Version 2 has "QUOTA PERIOD" in one file, version 1 a file for each. No limit is "max" or -1. */
static double read_quota(const char *folder)
{
    g_autofree char *both_path = g_build_filename(folder, "cpu.max", NULL);
    g_autofree char *quota_path = g_build_filename(folder, "cpu.cfs_quota_us", NULL);
    g_autofree char *period_path = g_build_filename(folder, "cpu.cfs_period_us", NULL);
    g_autofree char *both = NULL;
    int64_t quota_us = 0, period_us = 0;
    char *rest;

    if (g_file_get_contents(both_path, &both, NULL, NULL)) {
        quota_us = g_ascii_strtoll(both, &rest, 10);
        period_us = g_ascii_strtoll(rest, NULL, 10);
    } else if (tl_read_number(quota_path, &quota_us)) {
        tl_read_number(period_path, &period_us);
    }
    return quota_us > 0 && period_us > 0 ? (double)quota_us / (double)period_us : 0;
}

static void tighten(struct tl_quota *quota, const char *folder)
{
    double cores = read_quota(folder);

    if (cores > 0 && (quota->cores == 0 || cores < quota->cores)) {
        quota->cores = cores;
        g_snprintf(quota->stat_path, sizeof quota->stat_path, "%s/cpu.stat", folder);
    }
}

/* The folders of the process's cgroups that may have that controller, each before its parent. */
static GPtrArray *list_folders(const char *membership, const char *root, const char *controller)
{
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);

        if (g_strv_length(parts) < 3)
            continue;

        g_auto(GStrv) controllers = g_strsplit(parts[1], ",", -1);

        if (controllers[0] && !g_strv_contains((const char *const *)controllers, controller))
            continue;
        for (char *slash; (slash = strrchr(parts[2], '/')); *slash = '\0')
            g_ptr_array_add(folders, g_build_filename(root, parts[1], parts[2], NULL));
        /* A container may see its own cgroup at the top, under none of the path that it is told. */
        g_ptr_array_add(folders, g_build_filename(root, parts[1], NULL));
    }
    return folders;
}

struct tl_quota tl_cgroup_quota(const char *membership, const char *root)
{
    g_autoptr(GPtrArray) folders = list_folders(membership, root, "cpu");
    struct tl_quota quota = {0};

    for (unsigned i = 0; i < folders->len; i++)
        tighten(&quota, folders->pdata[i]);
    return quota;
}

bool tl_cgroup_add_cpuset(const char *membership, const char *root, struct tl_core_set *cores)
{
    g_autoptr(GPtrArray) folders = list_folders(membership, root, "cpuset");

    for (unsigned i = 0; i < folders->len; i++) {
        g_autofree char *version_2 =
            g_build_filename(folders->pdata[i], "cpuset.cpus.effective", NULL);
        g_autofree char *version_1 =
            g_build_filename(folders->pdata[i], "cpuset.effective_cpus", NULL);

        if (tl_cores_add_listed(cores, version_2) || tl_cores_add_listed(cores, version_1))
            return true;
    }
    return false;
}

int64_t tl_cgroup_count_free_tasks(const char *membership, const char *root)
{
    g_autoptr(GPtrArray) folders = list_folders(membership, root, "pids");
    int64_t count = INT64_MAX, most, used;

    for (unsigned i = 0; i < folders->len; i++) {
        g_autofree char *most_path = g_build_filename(folders->pdata[i], "pids.max", NULL);
        g_autofree char *used_path = g_build_filename(folders->pdata[i], "pids.current", NULL);

        /* No limit is "max", which is no number. */
        if (tl_read_number(most_path, &most) && most > 0 && tl_read_number(used_path, &used))
            count = MIN(count, most - used);
    }
    return count;
}

char *tl_cgroup_membership(pid_t pid)
{
    g_autofree char *path = pid ? g_strdup_printf("/proc/%d/cgroup", pid) : NULL;
    char *text = NULL;

    g_file_get_contents(path ?: "/proc/self/cgroup", &text, NULL, NULL);
    return text;
}

static int64_t find_count(const char *text, const char *key)
{
    const char *line = strstr(text, key);

    return line ? g_ascii_strtoll(line + strlen(key), NULL, 10) : -1;
}

bool tl_quota_read_periods(const struct tl_quota *quota, struct tl_quota_periods *periods)
{
    g_autofree char *text = NULL;

    if (quota->cores == 0 || !g_file_get_contents(quota->stat_path, &text, NULL, NULL))
        return false;
    *periods = (struct tl_quota_periods){find_count(text, "nr_periods "),
                                         find_count(text, "nr_throttled ")};
    return periods->all >= 0 && periods->throttled >= 0;
}
