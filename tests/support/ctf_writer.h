/*
 * Writes small CTF traces from text, in LTTng's layout. Each line is `TIME STREAM WHAT`:
 *
 *     "10 events_0 sched_waking tid=7 comm='pool'",    an event; a list is written [1,2,3]
 *     "20 events_0 packet",                            ends a packet
 *     "30 events_0 packet 5"                           the same, with 5 events discarded in it
 *
 * The number that ends a stream's name is its core. An event's first line fixes its fields.
 */
#pragma once

#include <glib.h>

#define ctf_write(folder, domain, ...) \
    ctf_write_lines(folder, domain, (const char *const[]){__VA_ARGS__, NULL})
void ctf_write_lines(const char *folder, const char *domain, const char *const *lines);
