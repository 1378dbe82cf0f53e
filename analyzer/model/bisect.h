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

#define TL_NEAR 8U

/* As TL_BISECT, but it looks first around `hint`, and stores the answer there. Any hint is safe. */
#define TL_BISECT_NEAR(found, count, hint, test)                   \
    do {                                                           \
        uint32_t from_ = 0, to_ = (count), near_ = MIN(hint, to_); \
        (found) = near_ - TL_NEAR;                                 \
        if (near_ >= TL_NEAR && !(test))                           \
            from_ = (found) + 1;                                   \
        (found) = near_ + TL_NEAR;                                 \
        if ((found) < to_ && (test))                               \
            to_ = (found);                                         \
        TL_BISECT_BETWEEN(found, from_, to_, test);                \
        (hint) = (found);                                          \
    } while (0)
