/* contended ROUNDS: three threads compute for so many rounds under one lock, over and over. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS 3
#define TURNS_EACH 60

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile uint64_t state;
static long rounds;

static void *take_turns(void *unused)
{
    for (int turn = 0; turn < TURNS_EACH; turn++) {
        pthread_mutex_lock(&shared_lock);
        for (long i = 0; i < rounds; i++)
            state = state * 6364136223846793005 + 1;
        pthread_mutex_unlock(&shared_lock);
        usleep(1);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];

    if (argc != 2)
        return 2;
    rounds = strtol(argv[1], NULL, 10);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, take_turns, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
