#include <threadlane/analyzer/time_of_day.h>

#include <threadlane/analyzer/error.h>

#define DAY_NS (G_TIME_SPAN_DAY * 1000)
/* Further from the run than this, a date is as good as any other, and would overflow. */
#define FARTHEST_US (G_TIME_SPAN_DAY * 365)

/* The groups are the date, the hour, the minute, the seconds and the zone. */
#define TIME_PATTERN                                                            \
    "^(?:(\\d{4}-\\d\\d-\\d\\d)[T ])?(\\d\\d?):(\\d\\d)(:\\d\\d(?:[.,]\\d+)?)?" \
    " ?(Z|[+-]\\d\\d(?::?\\d\\d)?)?$"

static GDateTime *date_of(const struct tl_run *run, int64_t instant_ns)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_offset(run->utc_offset_s);
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) date = g_date_time_add(epoch, run->started_at_us + instant_ns / 1000);

    return run->started_at_us && date ? g_date_time_to_timezone(date, zone) : NULL;
}

static char *format(const struct tl_run *run, int64_t instant_ns, const char *pattern)
{
    g_autoptr(GDateTime) date = date_of(run, instant_ns);

    return date ? g_date_time_format(date, pattern) : NULL;
}

struct tl_figure tl_run_time_of_day(const struct tl_run *run, int64_t instant_ns)
{
    g_autofree char *text = format(run, instant_ns, "%T.%f");
    struct tl_figure figure;

    g_strlcpy(figure.text, text ?: "", sizeof "14:03:07.250");
    return figure;
}

char *tl_run_describe_dates(const struct tl_run *run, int64_t from_ns, int64_t to_ns)
{
    g_autofree char *first_day = format(run, from_ns, "%F ");
    g_autofree char *last_day = format(run, to_ns, "%F ");
    g_autofree char *zone = format(run, from_ns, "%:z");

    if (!first_day || !last_day)
        return NULL;
    return g_strdup_printf("%s%s to %s%s %s", first_day, tl_run_time_of_day(run, from_ns).text,
                           g_str_equal(first_day, last_day) ? "" : last_day,
                           tl_run_time_of_day(run, to_ns).text, run->utc_offset_s ? zone : "UTC");
}

char *tl_run_format_start(const struct tl_run *run)
{
    return format(run, 0, "%FT%T.%f%:z");
}

static int64_t since_epoch_us(GDateTime *date)
{
    return g_date_time_to_unix(date) * G_USEC_PER_SEC + g_date_time_get_microsecond(date);
}

void tl_run_parse_start(struct tl_run *run, const char *text)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(text, NULL);

    if (!date)
        return;
    run->started_at_us = since_epoch_us(date);
    run->utc_offset_s = (int32_t)(g_date_time_get_utc_offset(date) / G_USEC_PER_SEC);
}

/* What the text leaves out is taken from the start of the run. */
static GDateTime *complete_date(const struct tl_run *run, const char *text, bool *has_date)
{
    g_autoptr(GRegex) regex = g_regex_new(TIME_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, text, 0, &match))
        return NULL;

    g_autofree char *day = g_match_info_fetch(match, 1), *own_day = format(run, 0, "%F");
    g_autofree char *hour = g_match_info_fetch(match, 2), *minute = g_match_info_fetch(match, 3);
    g_autofree char *seconds = g_match_info_fetch(match, 4), *zone = g_match_info_fetch(match, 5);
    g_autoptr(GTimeZone) own_zone = g_time_zone_new_offset(run->utc_offset_s);

    *has_date = *day;

    g_autofree char *whole =
        g_strdup_printf("%sT%s%s:%s%s%s", *has_date ? day : own_day, hour[1] ? "" : "0", hour,
                        minute, seconds && *seconds ? seconds : ":00", zone ?: "");

    return g_date_time_new_from_iso8601(whole, own_zone);
}

bool tl_run_parse_time_of_day(const struct tl_run *run, const char *text, int64_t from_ns,
                              int64_t to_ns, int64_t *instant_ns, GError **error)
{
    if (!run->started_at_us) {
        g_set_error(error, TL_ERROR, TL_ERROR_FAILED,
                    "this recording does not tell the time of day, so '%s' cannot be placed; "
                    "count from its start, as in 1.5s",
                    text);
        return false;
    }

    bool has_date = false;
    g_autoptr(GDateTime) date = complete_date(run, text, &has_date);

    if (!date) {
        g_set_error(error, TL_ERROR, TL_ERROR_USAGE,
                    "'%s' is not a time of day; give one such as 14:03:07.250 or "
                    "2025-06-03T14:03:07Z",
                    text);
        return false;
    }
    *instant_ns =
        CLAMP(since_epoch_us(date) - run->started_at_us, -FARTHEST_US, FARTHEST_US) * 1000;
    if (has_date)
        return true;

    int64_t next_ns = from_ns + ((*instant_ns - from_ns) % DAY_NS + DAY_NS) % DAY_NS;

    *instant_ns = next_ns - to_ns > from_ns - (next_ns - DAY_NS) ? next_ns - DAY_NS : next_ns;
    return true;
}
