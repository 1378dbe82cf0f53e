/* Cells and columns that many views share, so that code and threads read the same in all. */
#pragma once

#include <threadlane/analyzer/sites.h>
#include <threadlane/render/table.h>

/* A TL_RECORD of time by state. A state that the run cannot tell from others is absent. */
extern const struct tl_column tl_state_columns[];
struct tl_cell tl_states_cell(const struct tl_run *run, const int64_t state_ns[TL_STATE_COUNT]);

/* A TL_LIST of waiters or wakers, from an array of struct tl_site that share `total_ns`. */
extern const struct tl_column tl_site_columns[];
struct tl_cell tl_sites_cell(const GArray *sites, int64_t total_ns);

/* A stack's caller for people: "pay (bank.c:12)", or "libz.so+0x4f0 < deflate" where stripped. */
struct tl_cell tl_caller_cell(struct tl_table *table, const struct tl_stack *stack);

/* A thread for people: "worker 4312". */
struct tl_cell tl_thread_cell(struct tl_table *table, const struct tl_thread *thread);
