/*
 * Which threads share a lane. A crowd of short-lived namesakes always does. Any other thread has
 * its own while there is room. Past that, large crowds of one role fold, within a process and then
 * across like processes; then threads that did next to nothing; then smaller crowds; and at last
 * whatever is least busy. A thread that is far busier than its crowd keeps its own lane.
 */
#pragma once

#include <threadlane/analyzer/threads.h>

struct tl_lane {
    GPtrArray *threads; /* struct tl_thread, in the model's order; never empty */
    char *name;         /* of the thread, or what the group has in common */
    char *detail;       /* "4312", or "64 threads" */
    char *section;      /* the same for adjoining lanes of one process, or of like processes */
    int64_t state_ns[TL_STATE_COUNT];
    int64_t total_ns;
};

/* At most `max_lanes` of struct tl_lane, which hold every selected thread once, by process. */
GPtrArray *tl_lanes_create(struct tl_results *results, uint32_t max_lanes);

/* What its own lane would be called. */
char *tl_thread_label(const struct tl_thread *thread);

void tl_lane_add_thread(struct tl_lane *lane, const struct tl_thread_times *times);
