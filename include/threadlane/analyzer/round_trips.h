/* What the wrappers saw of requests: the round trips on connections that the program accepted. */
#pragma once

#include <threadlane/analyzer/model.h>

/* From the read that brought work to the last write of its answer. A thread's are in order of end.
 */
struct tl_round_trip {
    int64_t begin_ns, end_ns;
    const struct tl_object *listener; /* the socket that accepted its connection */
    unsigned flags;                   /* enum tl_trip_flag */
};

/* A round trip belongs to the thread that answered it. */
uint32_t tl_thread_round_trip_count(const struct tl_thread *thread);
struct tl_round_trip tl_thread_round_trip(const struct tl_thread *thread, uint32_t index);
int64_t tl_thread_longest_round_trip_ns(const struct tl_thread *thread);

/* The index of the first one that ends after `time_ns`; the count if none does. */
uint32_t tl_thread_find_round_trip(const struct tl_thread *thread, int64_t time_ns);
