/* Usage: collected calls|blocks COUNT. Built with -finstrument-functions; prints its own time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LIVE_BLOCKS 1024

static void *volatile blocks[LIVE_BLOCKS];

__attribute__((noinline)) static void callee(void)
{
    blocks[0] = NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    struct timespec begin, end;
    clock_gettime(CLOCK_MONOTONIC, &begin);
    if (strcmp(argv[1], "calls") == 0) {
        for (long i = 0; i < count; i++)
            callee();
    } else {
        for (long i = 0; i < count; i++) {
            free(blocks[i % LIVE_BLOCKS]);
            blocks[i % LIVE_BLOCKS] = malloc(16 + i % 500);
        }
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("seconds: %.6f\n",
           (double)(end.tv_sec - begin.tv_sec) + (double)(end.tv_nsec - begin.tv_nsec) / 1e9);
    return 0;
}
