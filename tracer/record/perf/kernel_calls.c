#include "kernel_calls.h"

#include <threadlane/recording.h>

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* What precedes a system call's name in the name of the function that serves it. */
static const char *const prefixes[] = {"__x64_sys_", "__arm64_sys_", "__riscv_sys_", "__s390x_sys_",
                                       "__do_sys_",  "__se_sys_",    "ksys_",        "__sys_"};

/* Such a function is absent from a chain when it ends by jumping to one of these. */
static const struct {
    const char *function, *call;
} stand_ins[] = {
    {"do_futex", "futex"},
    {"do_sys_openat2", "openat"},
    {"do_readv", "readv"},
    {"do_writev", "writev"},
    {"do_preadv", "preadv"},
    {"do_pwritev", "pwritev"},
    {"do_fsync", "fsync"},
    {"do_sendfile", "sendfile"},
    {"do_epoll_wait", "epoll_wait"},
    {"do_sys_poll", "poll"},
    {"core_sys_select", "select"},
    {"do_nanosleep", "nanosleep"},
    {"do_wait", "wait4"},
    {"sigsuspend", "rt_sigsuspend"},
    {"do_semtimedop", "semtimedop"},
    {"do_msgrcv", "msgrcv"},
    {"do_msgsnd", "msgsnd"},
    {"do_exit", "exit"},
    {"vm_mmap_pgoff", "mmap"},
    {"ksys_mmap_pgoff", "mmap"},
    {"__vm_munmap", "munmap"},
    {"do_mprotect_pkey", "mprotect"},
    {"do_madvise", "madvise"},
    {"exc_page_fault", "page_fault"},
    {"do_user_addr_fault", "page_fault"},
    {"do_page_fault", "page_fault"},
    {"handle_mm_fault", "page_fault"},
};

/*
 * A sleep in one of these is for the address space's lock, if a call that maps memory led there.
 * The semaphores of files and of reverse mappings are taken by other functions.
 */
static const char *const mmap_lock_takers[] = {"down_write_killable",
                                               "down_read_killable",
                                               "mmap_read_lock",
                                               "mmap_write_lock",
                                               "madvise_lock",
                                               "__vma_start_write",
                                               NULL};
static const char *const mapping_calls[] = {"mmap",     "mmap_pgoff", "munmap", "mremap",
                                            "mprotect", "madvise",    "brk",    NULL};
static const char takes_mmap_lock[] = TL_MMAP_LOCK_REASON;

struct function {
    uint64_t start, end;
    const char *call;
};

struct tl_kernel_calls {
    GArray *functions; /* in order of address, as the kernel lists its own */
};

/* Cuts off a suffix that the compiler added, such as ".isra.0". */
static const char *call_served_by(char *function, GHashTable *stand_in_calls)
{
    function[strcspn(function, ".\t\n")] = '\0';

    const char *call = g_hash_table_lookup(stand_in_calls, function);

    if (!call && strchr("dm_", *function) && g_strv_contains(mmap_lock_takers, function))
        return takes_mmap_lock;
    for (size_t i = 0; !call && i < G_N_ELEMENTS(prefixes); i++) {
        if (*function == *prefixes[i] && g_str_has_prefix(function, prefixes[i]))
            call = g_intern_string(function + strlen(prefixes[i]));
    }
    return call;
}

static void read_functions(FILE *in, GArray *functions)
{
    g_autoptr(GHashTable) stand_in_calls = g_hash_table_new(g_str_hash, g_str_equal);
    struct function last = {0};
    char line[1024], *rest;

    for (size_t i = 0; i < G_N_ELEMENTS(stand_ins); i++)
        g_hash_table_insert(stand_in_calls, (char *)stand_ins[i].function,
                            (char *)stand_ins[i].call);
    while (fgets(line, sizeof line, in)) {
        uint64_t address = strtoull(line, &rest, 16);

        if (strlen(rest) < strlen(" T f") || g_ascii_tolower(rest[1]) != 't')
            continue;

        char *name = rest + strlen(" T ");

        /* Hidden addresses are zero, and start-up code follows all that stays. */
        if (address == 0 || address < last.start || g_str_has_prefix(name, "_sinittext"))
            break;
        if (address > last.start) {
            last.end = address;
            if (last.call)
                g_array_append_val(functions, last);
            last = (struct function){.start = address};
        }
        last.call = last.call ?: call_served_by(name, stand_in_calls);
    }
}

struct tl_kernel_calls *tl_kernel_calls_load(void)
{
    FILE *in = fopen("/proc/kallsyms", "re");

    if (!in)
        return NULL;

    struct tl_kernel_calls *calls = g_new(struct tl_kernel_calls, 1);

    calls->functions = g_array_new(false, false, sizeof(struct function));
    read_functions(in, calls->functions);
    fclose(in);
    if (calls->functions->len == 0)
        g_clear_pointer(&calls, tl_kernel_calls_destroy);
    return calls;
}

void tl_kernel_calls_destroy(struct tl_kernel_calls *calls)
{
    if (calls)
        g_array_unref(calls->functions);
    g_free(calls);
}

/* A return address may be one past the end of its function. */
static int compare_address(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct function *function = element;

    return (address > function->end) - (address <= function->start);
}

/* The outermost wins: a fault while `read` copies its data is part of the `read`. */
const char *tl_kernel_calls_name(const struct tl_kernel_calls *calls, const uint64_t *chain,
                                 size_t depth)
{
    const char *call = NULL;
    bool for_mmap_lock = false;

    for (size_t i = 0; i < depth; i++) {
        const struct function *function =
            bsearch(&chain[i], calls->functions->data, calls->functions->len, sizeof *function,
                    compare_address);

        if (function && function->call == takes_mmap_lock)
            for_mmap_lock = true;
        else if (function)
            call = function->call;
    }
    return call && for_mmap_lock ? tl_kernel_calls_mmap_lock_reason(call) ?: call : call;
}

const char *tl_kernel_calls_mmap_lock_reason(const char *call)
{
    if (g_str_equal(call, "page_fault"))
        return "page_fault_" TL_MMAP_LOCK_REASON;
    return g_strv_contains(mapping_calls, call) ? TL_MMAP_LOCK_REASON : NULL;
}
