/* Lists that take no lock. A node has an atomic `next`, joins at the head, and is never freed. */
#pragma once

#include <stdatomic.h>

#define TL_LIST_PUSH(head, node)                                     \
    do {                                                             \
        __typeof__(node) first = *(head);                            \
        do                                                           \
            (node)->next = first;                                    \
        while (!atomic_compare_exchange_weak((head), &first, node)); \
    } while (0)

/*
 * Unlinks the nodes after this one whose member `alive` is zero, which it must then stay. Two
 * threads at once may link a dead node again, but cannot lose a live one.
 */
#define TL_LIST_SKIP_DEAD(node, alive)                                                 \
    for (__typeof__(node) following; (following = (node)->next) && !following->alive;) \
    (node)->next = following->next
