/* The store behind struct tl_subjects, which one file fills from runs and another matches. */
#pragma once

#include <threadlane/analyzer/subjects.h>

struct tl_subjects {
    GPtrArray *all;               /* struct tl_subject, by index */
    GHashTable *by_identity;      /* by kind, build and key */
    GPtrArray *by_name[TL_SIDES]; /* for each run, a table by kind and name */
};

/* Makes the subject if it is new, and notes that the side's latest run has it under `name`. */
struct tl_subject *tl_subjects_meet(struct tl_subjects *subjects, enum tl_side side,
                                    enum tl_subject_kind kind, const char *name, const char *key,
                                    const char *build);

void tl_subject_add_trait(struct tl_subject *subject, enum tl_side side, struct tl_subject *trait);

/* Both must be heads; `head` remains one. */
void tl_subject_join(struct tl_subject *head, struct tl_subject *other);
