/* What to tell a user to whom the kernel refuses perf_event_open. */
#pragma once

#include <stdint.h>

struct tl_perf_refusal {
    int cause;        /* EACCES from the kernel's own check; EPERM or ENOSYS from a filter */
    int64_t paranoia; /* kernel.perf_event_paranoid */
    const char *user; /* who asked, or NULL for root */
    const char *self; /* the path of this command */
};

/* Of this process. */
struct tl_perf_refusal tl_perf_refusal_here(int cause);

/* The cause and its remedies, the best first, as part of a sentence. */
char *tl_perf_advise(struct tl_perf_refusal refusal);
