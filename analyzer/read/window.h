/*
 * Fits the events of a recording whose older part was dropped to its start. What ended earlier is
 * left out, what began earlier begins with it, and totals count from there.
 */
#pragma once

#include <threadlane/analyzer/event.h>

struct tl_window_filter;

/* Passes the fitted events on to `handler`. */
struct tl_window_filter *tl_window_filter_create(int64_t start_ns, tl_event_handler *handler,
                                                 void *context);
void tl_window_filter_destroy(struct tl_window_filter *filter);

/* Its context is the filter. */
tl_event_handler tl_window_filter_take;
