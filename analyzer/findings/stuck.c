#include "stuck.h"

#include "analyzer/activity.h"

#define NOTABLE_BUSY_SHARE 0.1

bool tl_thread_is_busy(const struct tl_thread *thread, int64_t from_ns, int64_t to_ns)
{
    struct tl_segment_cursor cursor = tl_segments_in(thread, from_ns, to_ns);
    int64_t busy_ns = 0;

    for (struct tl_segment segment; tl_segment_next(&cursor, &segment);) {
        if (tl_state_computes(segment.state))
            busy_ns += segment.end_ns - segment.start_ns;
    }
    return (double)busy_ns >= NOTABLE_BUSY_SHARE * (double)(to_ns - from_ns);
}
