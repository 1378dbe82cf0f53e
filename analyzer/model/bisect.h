/* Binary search by any test. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Sets `found` to the first index below `count` at which `test` holds, which it must from then on.
 */
#define TL_BISECT(found, count, test) TL_BISECT_BETWEEN(found, 0, count, test)

#define TL_BISECT_BETWEEN(found, low, high, test) \
    do {                                          \
        uint32_t low_ = (low), high_ = (high);    \
        while (low_ < high_) {                    \
            (found) = low_ + (high_ - low_) / 2;  \
            if (test)                             \
                high_ = (found);                  \
            else                                  \
                low_ = (found) + 1;               \
        }                                         \
        (found) = low_;                           \
    } while (0)

/*
 * As TL_BISECT, but it goes out from `hint` in growing steps, and stores the answer there. Any hint
 * is safe.
 */
#define TL_BISECT_NEAR(found, count, hint, test)                                 \
    do {                                                                         \
        int64_t from_ = 0, to_ = (count), near_ = MIN((int64_t)(hint), to_ - 1); \
        for (int64_t step_ = 1; near_ >= from_ && near_ < to_; step_ *= 2) {     \
            (found) = (uint32_t)near_;                                           \
            if (test) {                                                          \
                to_ = near_;                                                     \
                near_ -= step_;                                                  \
            } else {                                                             \
                from_ = near_ + 1;                                               \
                near_ += step_;                                                  \
            }                                                                    \
        }                                                                        \
        TL_BISECT_BETWEEN(found, from_, to_, test);                              \
        (hint) = (found);                                                        \
    } while (0)

/* Threads whose indices are equal modulo this share a hint, which costs only time. */
#define TL_HINTS 1024
