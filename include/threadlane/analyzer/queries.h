/* Database calls by statement, and the waiting that they caused by being made under a lock. */
#pragma once

#include <threadlane/analyzer/results.h>
#include <threadlane/analyzer/sites.h>

struct tl_query {
    const char *text;
    uint64_t count;  /* executions that began in the range */
    int64_t time_ns; /* in the database, preparing included */
    int64_t prepare_ns;
    int64_t lock_wait_ns;  /* that others spent on locks which were held around it */
    struct tl_sites sites; /* their `wait_ns` add up to `time_ns` */
};

/* The part of a lock's wait during which its holder was in the database. */
struct tl_lock_queries {
    int64_t wait_ns;
    int64_t idle_ns;              /* of that, with the holder in the state `poll` or `wait` */
    const char *worst_text;       /* the statement that caused the most; NULL if `wait_ns` is 0 */
    const struct tl_stack *stack; /* where that was mostly made */
    int64_t worst_ns;
};

struct tl_queries {
    bool collected; /* the recording has database calls, whether or not any is selected */
    GArray *rows;   /* struct tl_query, by `time_ns` */
    int64_t time_ns;
    struct tl_lock_queries *by_lock; /* by the family's index */
};

const struct tl_queries *tl_queries_of(struct tl_results *results);
