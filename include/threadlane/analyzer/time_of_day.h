/* Instants of a run as the recording machine's clock showed them, which is how its logs do. */
#pragma once

#include <threadlane/analyzer/run.h>
#include <threadlane/analyzer/units.h>

/* "14:03:07.250". Empty where the run does not tell when it started. */
struct tl_figure tl_run_time_of_day(const struct tl_run *run, int64_t instant_ns);
/* "2025-06-03 14:03:07.250 to 14:03:37.250 +02:00"; or NULL. */
char *tl_run_describe_dates(const struct tl_run *run, int64_t from_ns, int64_t to_ns);
/* The start as in RFC 3339; or NULL. */
char *tl_run_format_start(const struct tl_run *run);
/* Takes the start from such a text. One that is no date changes nothing. */
void tl_run_parse_start(struct tl_run *run, const char *text);

/*
 * Reads "14:03", "14:03:07.250", or either after a date or before a zone, as an instant of the run,
 * which it may lie outside. Without a date it is the first such time from `from_ns` to `to_ns`, or
 * else the nearest to those.
 */
bool tl_run_parse_time_of_day(const struct tl_run *run, const char *text, int64_t from_ns,
                              int64_t to_ns, int64_t *instant_ns, GError **error);
