#include "lttng_choice.h"

#include "tracer/preload/base/modules.h"
#include "tracer/preload/unwind/unwind.h"
#include "tracer/shared/tight_limits.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Registering takes tens of milliseconds, and the daemon serves one process at a time. */
#define LOAD_INTERVAL_NS UINT64_C(1000000000)
#define MOST_LOADS_AT_ONCE 4

static bool has_module(bool (*is_wanted)(const struct link_map *))
{
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next)
        if (is_wanted(module))
            return true;
    return false;
}

static bool is_lttng(const struct link_map *module)
{
    return strstr(module->l_name, "/liblttng-ust");
}

/* It would report LTTng's races and leaks as the program's. */
static bool has_sanitizer(void)
{
    bool is_found = dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") != NULL;
    dlerror();
    return is_found;
}

/*
 * LTTng's threads call the allocator before main() has set anything up, and without the program's
 * descriptors. The program's own, or a heap profiler that writes a log, need not expect that.
 */
static bool is_unknown_allocator(const struct link_map *module)
{
    return tl_modules_is_allocator((uintptr_t)module->l_ld) &&
           !strstr(module->l_name, "/libjemalloc") && !strstr(module->l_name, "/libtcmalloc") &&
           !strstr(module->l_name, "/libmimalloc");
}

static bool calls_mallopt(const struct link_map *module)
{
    uintptr_t names = 0, size = 0;
    for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    /* The loader leaves a read-only dynamic section unrelocated. */
    names += names < module->l_addr ? module->l_addr : 0;
    return !tl_range_contains(tl_modules.libc, names) &&
           memmem((const void *)names, size, "mallopt", sizeof "mallopt");
}

/* Each of LTTng's threads makes an arena, which stays, and which the program's would get to use. */
static bool may_limit_arenas(void)
{
    const char *tunables = getenv("GLIBC_TUNABLES");
    return !tl_modules.allocator.end &&
           (getenv("MALLOC_ARENA_MAX") || (tunables && strstr(tunables, "arena_max")) ||
            has_module(calls_mallopt));
}

bool tl_lttng_is_harmless(void)
{
    return tl_process.shared->lttng_processes_left > 0 && !tl_process.is_in_nested_namespace &&
           !tl_limits_find_tight() && !has_module(is_lttng) && !has_sanitizer() &&
           !has_module(is_unknown_allocator) && !may_limit_arenas();
}

uintptr_t tl_lttng_find_safe_root(void)
{
    if (tl_is_in_critical_section())
        return 0;
    /* In a library's constructor, this thread may hold the loader's lock. */
    struct tl_code_range loader = tl_modules_find_range((const void *)_r_debug.r_brk);
    uint64_t addresses[TL_MAX_STACK_DEPTH];
    unsigned depth = tl_unwind(tl_self.caller, addresses, NULL);
    for (unsigned i = 0; i < depth; i++)
        if (tl_range_contains(loader, addresses[i]) || tl_modules_is_allocator(addresses[i]))
            return 0;
    return depth > 0 ? addresses[depth - 1] : 0;
}

bool tl_lttng_pass_rate_limit(void)
{
    _Atomic uint64_t *shared_ns = &tl_process.shared->lttng_rate_limit_ns;
    uint64_t now_ns = tl_now_ns(), taken_ns = *shared_ns, next_ns;
    do {
        next_ns = MAX(taken_ns, now_ns) + LOAD_INTERVAL_NS;
        if (next_ns > now_ns + MOST_LOADS_AT_ONCE * LOAD_INTERVAL_NS)
            return false;
    } while (!atomic_compare_exchange_weak(shared_ns, &taken_ns, next_ns));
    return true;
}

bool tl_lttng_reserve_descriptors(void)
{
    return tl_process.shared->lttng_processes_left-- > 0;
}
