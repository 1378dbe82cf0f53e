#include "hidden_locks.h"

#include <string.h>

enum {
    MMAP_ROW,
    OTHER_ROW
};

static const struct tl_hidden_lock rows[] = {
    [MMAP_ROW] = {"mmap_lock", TL_OBJECT_KERNEL_LOCK, "the process's address space",
                  "mmap munmap mremap mprotect madvise brk", "",
                  "keep memory mapped and reuse it; if malloc maps it, raise M_MMAP_THRESHOLD and "
                  "M_TRIM_THRESHOLD with mallopt"},
    [OTHER_ROW] = {NULL, TL_OBJECT_LIBC_LOCK, "state that all its callers share", "", "",
                   "make that call once and keep the result, or make it from one thread"},
    {NULL, TL_OBJECT_LIBC_LOCK, "its one random generator", "rand random srand srandom", "",
     "give each thread a generator of its own, with rand_r, random_r or a thread_local engine"},
    {NULL, TL_OBJECT_LIBC_LOCK, "the time zone",
     "localtime localtime_r gmtime gmtime_r ctime ctime_r mktime timegm timelocal tzset tz_convert",
     "",
     "let each thread keep its last result, and convert again only when the second or the day "
     "changes; gmtime_r takes the same lock"},
    {NULL, TL_OBJECT_LIBC_LOCK, "a stream", "putc fputc putchar getc fgetc getchar feof ferror",
     "printf fprintf vprintf vfprintf vfprintf_internal puts fputs fwrite fread fgets getline "
     "getdelim scanf fscanf vfscanf vfscanf_internal fflush fseek fseeko ftell ftello rewind "
     "ungetc flockfile funlockfile perror wprintf fwprintf putwc fputwc fputws getwc fgetwc",
     "give each thread a buffer or a stream of its own, and pass whole blocks to the shared one; "
     "or take flockfile once around many _unlocked calls"},
    {NULL, TL_OBJECT_LIBC_LOCK, "its list of open streams", "",
     "fopen fdopen fclose link_in un_link", "keep streams open, or use open and close"},
    {"malloc", TL_OBJECT_LIBC_LOCK, "an arena of the heap", "",
     "malloc calloc realloc free cfree memalign posix_memalign aligned_alloc malloc_trim mallinfo "
     "mallinfo2 int_malloc int_free",
     "reuse blocks, and free each in the thread that allocated it; lift any MALLOC_ARENA_MAX, or "
     "link an allocator with larger caches for each thread, such as jemalloc"},
    {NULL, TL_OBJECT_LIBC_LOCK, "the loader's list of libraries",
     "dlsym dlvsym dladdr dladdr1 dl_iterate_phdr", "dlopen dlmopen dlclose",
     "load and look up once, before the threads start, and keep the result; unwinding for an "
     "exception or a backtrace can take this lock too"},
    {NULL, TL_OBJECT_LIBC_LOCK, "a compiled pattern", "", "regexec re_search re_match",
     "let each thread compile its own copy of the pattern"},
    {NULL, TL_OBJECT_LIBC_LOCK, "the connection to the system's log", "", "syslog vsyslog",
     "log less, or hand the lines to one thread that logs them"},
};

/* The locks behind these are the program's, or belong to the starting and ending of threads. */
static const char *const thread_prefixes[] = {"pthread_",     "sem_",      "mtx_",  "cnd_",
                                              "thrd_",        "call_once", "clone", "syscall",
                                              "start_thread", NULL};

const struct tl_hidden_lock *tl_catalogue_mmap_lock(void)
{
    return &rows[MMAP_ROW];
}

const struct tl_hidden_lock *tl_catalogue_other_lock(void)
{
    return &rows[OTHER_ROW];
}

static bool is_in_glibc(const struct tl_frame *frame)
{
    static const char *const modules[] = {"libc.so", "libc-2.", "libpthread", "libdl", "ld-linux"};

    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        if (g_str_has_prefix(frame->module, modules[i]))
            return true;
    }
    return false;
}

/* One function has many names: fwrite is __GI__IO_fwrite, and printf may be __printf_chk. */
static const char *plain_name(const struct tl_frame *frame)
{
    static const char *const prefixes[] = {"GI_", "libc_", "IO_", "new_", "isoc99_", "isoc23_"};
    static const char *const suffixes[] = {"_chk", "64"};
    const char *name = frame->function + strspn(frame->function, "_");

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i]))
            name += strlen(prefixes[i]);
        name += strspn(name, "_");
    }

    g_autofree char *plain = g_strdup(name);

    for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && frame->named; i++) {
        if (g_str_has_suffix(plain, suffixes[i]))
            plain[strlen(plain) - strlen(suffixes[i])] = '\0';
    }
    return g_intern_string(plain);
}

static bool lists(const char *list, const char *name)
{
    size_t length = strlen(name);

    for (const char *at = list; length && (at = strstr(at, name)); at += length) {
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    }
    return false;
}

static const struct tl_hidden_lock *find_row(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (lists(rows[i].avoidable, name) || lists(rows[i].functions, name))
            return &rows[i];
    }
    return NULL;
}

/* The loader's locks are mutexes, which call nothing until they are contended. */
static bool is_collision(const char *name, bool calls_further)
{
    return g_str_has_prefix(name, "lll_lock_wa") || g_str_has_prefix(name, "lll_unlock_wake") ||
           (calls_further && g_str_equal(name, "pthread_mutex_lock"));
}

static bool is_about_threads(const char *name)
{
    for (const char *const *prefix = thread_prefixes; *prefix; prefix++) {
        if (g_str_has_prefix(name, *prefix))
            return true;
    }
    return false;
}

/* A collision is at the innermost lock: printf may wait in malloc. Work is for the outermost. */
static bool prevails(const struct tl_hidden_lock *outer, const struct tl_hidden_lock *inner,
                     bool collides)
{
    return !inner || outer == inner || (!collides && inner != &rows[MMAP_ROW]);
}

struct tl_sighting tl_catalogue_recognise(const struct tl_stack *stack)
{
    struct tl_sighting seen = {.part = TL_LOCK_PART_CALL};
    uint32_t depth = stack->depth && g_str_equal(stack->frames[0]->module, TL_KERNEL_FRAME);
    bool collides = false, transfers = false, calls_further = depth;
    const char *name = NULL;

    for (; depth < stack->depth && is_in_glibc(stack->frames[depth]); depth++) {
        const struct tl_hidden_lock *row = find_row(name = plain_name(stack->frames[depth]));

        collides |= !seen.row && is_collision(name, calls_further);
        transfers |= lists("read write", name);
        calls_further |= !stack->frames[depth]->inlined;
        if (row && prevails(row, seen.row, collides))
            seen = (struct tl_sighting){
                row, name, lists(row->avoidable, name) ? TL_LOCK_PART_AVOIDABLE : seen.part};
    }
    if (!seen.row && collides && depth < stack->depth &&
        !tl_frame_is_stand_in(stack->frames[depth]) && !is_about_threads(name))
        seen = (struct tl_sighting){&rows[OTHER_ROW], name, TL_LOCK_PART_CALL};
    /* Mapping a thread's stack is part of what the thread costs. */
    if (seen.row == &rows[MMAP_ROW] && is_about_threads(name))
        seen.row = NULL;
    seen.part = collides ? TL_LOCK_PART_COLLISION : transfers ? TL_LOCK_PART_CALL : seen.part;
    return seen;
}

const struct tl_hidden_lock *tl_hidden_lock_under(const struct tl_stack *stack)
{
    return tl_catalogue_recognise(stack).row;
}
