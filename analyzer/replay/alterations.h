/* Turns the changes that a user asks for into an amendment of the terms. */
#pragma once

#include <threadlane/analyzer/predict.h>

#include "price.h"

struct tl_proposal {
    struct tl_amendment amendment; /* its context is the proposal */
    const struct tl_replay *replay;
    GArray *clauses;    /* private */
    GPtrArray *caveats; /* char *: those that belong to these changes */
};
typedef struct tl_proposal tl_proposal;

struct tl_proposal *tl_proposal_create(const struct tl_replay *replay,
                                       const struct tl_alteration *alterations, unsigned count,
                                       GError **error);
void tl_proposal_destroy(struct tl_proposal *proposal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tl_proposal, tl_proposal_destroy)
