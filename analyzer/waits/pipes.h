/* Which threads read and write each pipe. */
#pragma once

#include <threadlane/analyzer/model.h>

struct tl_pipe_ends {
    const struct tl_thread *reader, *writer; /* the last seen at each end; or NULL */
    bool crowded;                            /* an end has several */
};

/* struct tl_pipe_ends, by family. */
GHashTable *tl_find_pipe_ends(const struct tl_model *model);

/* A set of struct tl_family: pipes whose reader writes to their writer through another pipe. */
GHashTable *tl_find_reply_pipes(const struct tl_model *model);
