/*
 * Times one request a millisecond to a memcached on the loopback, and prints their number and their
 * 99th percentile in microseconds. memcaslap tells its own only to the nearest power of two.
 *
 * Usage: memcached_probe PORT SECONDS
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define REQUEST "get probe\r\n"
#define PAUSE_US 1000
#define MOST_REQUESTS 4000000

static double now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    static double times_us[MOST_REQUESTS];
    size_t count = 0;

    if (argc != 3)
        return 2;

    struct sockaddr_in server = {AF_INET, htons(strtol(argv[1], NULL, 10)),
                                 .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    double end_us = now_us() + strtod(argv[2], NULL) * 1e6;

    if (connect(fd, (struct sockaddr *)&server, sizeof server) != 0)
        return 1;
    while (count < MOST_REQUESTS && now_us() < end_us) {
        double begin_us = now_us();
        char answer[64];

        if (write(fd, REQUEST, sizeof REQUEST - 1) < 0 || read(fd, answer, sizeof answer) <= 0)
            return 1;
        times_us[count++] = now_us() - begin_us;
        usleep(PAUSE_US);
    }
    qsort(times_us, count, sizeof *times_us, compare_times);
    printf("%zu %.1f\n", count, times_us[count * 99 / 100]);
    return 0;
}
