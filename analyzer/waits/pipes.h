/* Which threads read and write each pipe. */
#pragma once

#include <threadlane/analyzer/results.h>

struct tl_pipe_ends {
    const struct tl_thread *reader, *writer; /* the last seen at each end; or NULL */
    bool crowded;                            /* an end has several */
    bool is_answered; /* its reader writes to its writer through another pipe */
};

/* By family, and of the whole run. */
const struct tl_pipe_ends *tl_pipe_ends_of(struct tl_results *results);
