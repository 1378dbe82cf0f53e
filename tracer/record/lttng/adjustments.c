/*
 * Two changes to LTTng's daemons for which they have no setting. This is a library of its own,
 * preloaded into the private daemon and nowhere else.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_SLEEP_US 1000
#define FOLDER_DATE_FORMAT "%Y%m%d-%H%M%S"

/*
 * They await their own threads by looking every 100 or 200 ms, for things that take microseconds,
 * and a process that registers meanwhile waits too.
 */
int usleep(useconds_t duration_us)
{
    long shortened_us = duration_us < LONGEST_SLEEP_US ? duration_us : LONGEST_SLEEP_US;

    return nanosleep(&(struct timespec){.tv_nsec = shortened_us * 1000}, NULL);
}

/*
 * A trace's folder is named by program, pid and second, so a program that execs itself at once
 * would overwrite its first trace. A serial number takes the place of the date.
 */
size_t strftime(char *text, size_t size, const char *format, const struct tm *date)
{
    static atomic_uint serial;

    if (strcmp(format, FOLDER_DATE_FORMAT) == 0)
        return (size_t)snprintf(text, size, "%u", ++serial);

    typeof(strftime) *real = dlsym(RTLD_NEXT, "strftime");

    return real(text, size, format, date);
}
