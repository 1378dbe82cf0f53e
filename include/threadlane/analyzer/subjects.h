/*
 * The things that two runs have in common: functions, thread roles, locks, conditions and files.
 *
 * Each run adds what it has, with how it is used. Matching then joins into groups those that are
 * the same thing: by key, by name, and at last by use, which survives renaming and the new offsets
 * of a stripped program that was rebuilt. No run-time address, id or line takes part.
 */
#pragma once

#include <threadlane/analyzer/change.h>
#include <threadlane/analyzer/results.h>

/* In the order of matching, since each kind is recognised by the kinds before it. */
enum tl_subject_kind {
    TL_SUBJECT_TEXT, /* equal to nothing but the same text */
    TL_SUBJECT_FUNCTION,
    TL_SUBJECT_ROLE,
    TL_SUBJECT_LOCK,
    TL_SUBJECT_SIGNAL,
    TL_SUBJECT_FILE,
    TL_SUBJECT_KINDS
};

struct tl_subject {
    enum tl_subject_kind kind;
    char *name;
    char *build;               /* the build ids that offsets in its name or key refer to; else "" */
    unsigned index;            /* in order of first appearance */
    struct tl_subject *joined; /* towards the head of its group; NULL for the head */
    /* The rest describes the whole group, and is kept at its head. */
    GPtrArray *names[TL_SIDES];   /* const char *: several where it is several things at once */
    uint64_t runs[TL_SIDES];      /* a bit for each run that has it, modulo 64 */
    GHashTable *traits[TL_SIDES]; /* struct tl_subject: who uses it, or where it stands */
    bool by_use;                  /* it was recognised by its use, not by its name */
    /* A lock on both sides that did this one's work on the side that lacks this one; or NULL. */
    struct tl_subject *relative;
};

struct tl_subjects;

struct tl_subjects *tl_subjects_create(void);
void tl_subjects_destroy(struct tl_subjects *subjects);

/* Nothing of `results` is kept. */
void tl_subjects_add_run(struct tl_subjects *subjects, enum tl_side side,
                         struct tl_results *results);

/* What a name stands for in a side's run, counted from 0; NULL if it has no such thing. */
struct tl_subject *tl_subjects_find(const struct tl_subjects *subjects, enum tl_side side,
                                    unsigned number, enum tl_subject_kind kind, const char *name);
struct tl_subject *tl_subjects_text(struct tl_subjects *subjects, const char *text);

/* Once, after the last run. */
void tl_subjects_match(struct tl_subjects *subjects);

struct tl_subject *tl_subject_head(struct tl_subject *subject);

/* A group's names on one side, as "a", "a, b" or "a, b and 3 more"; NULL if it has none there. */
char *tl_subject_names(const struct tl_subject *head, enum tl_side side);
/* Its name, or "old → new". */
char *tl_subject_describe(const struct tl_subject *head);
