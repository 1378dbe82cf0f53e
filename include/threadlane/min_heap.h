/*
 * A binary heap in a plain array, for merging sequences that are each in order: take the first
 * element, replace it with its successor or with the last element, and sift it down. It is defined
 * for each element type so that the comparison is inlined.
 */
#pragma once

#include <stddef.h>

/*
 * Defines sift_down(), sift_up() and make_heap(), given
 * `bool precedes(const type *a, const type *b)`.
 */
#define TL_DEFINE_MIN_HEAP(type, precedes)                                                     \
    static void sift_down(type heap[], size_t count, size_t place)                             \
    {                                                                                          \
        type moved = heap[place];                                                              \
                                                                                               \
        for (size_t child; (child = 2 * place + 1) < count; place = child) {                   \
            child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);            \
            if (!precedes(&heap[child], &moved))                                               \
                break;                                                                         \
            heap[place] = heap[child];                                                         \
        }                                                                                      \
        heap[place] = moved;                                                                   \
    }                                                                                          \
                                                                                               \
    __attribute__((unused)) static void sift_up(type heap[], size_t place)                     \
    {                                                                                          \
        type moved = heap[place];                                                              \
                                                                                               \
        for (; place > 0 && precedes(&moved, &heap[(place - 1) / 2]); place = (place - 1) / 2) \
            heap[place] = heap[(place - 1) / 2];                                               \
        heap[place] = moved;                                                                   \
    }                                                                                          \
                                                                                               \
    __attribute__((unused)) static void make_heap(type heap[], size_t count)                   \
    {                                                                                          \
        for (size_t place = count / 2; place-- > 0;)                                           \
            sift_down(heap, count, place);                                                     \
    }
