/*
 * A library of its own, preloaded into the private daemon and nowhere else.
 *
 * LTTng's daemons await their own threads by looking every 100 or 200 ms, for things that take
 * microseconds. A process that registers meanwhile waits too. This makes them look more often.
 */
#include <time.h>
#include <unistd.h>

#define LONGEST_SLEEP_US 1000

int usleep(useconds_t duration_us)
{
    long shortened_us = duration_us < LONGEST_SLEEP_US ? duration_us : LONGEST_SLEEP_US;

    return nanosleep(&(struct timespec){.tv_nsec = shortened_us * 1000}, NULL);
}
