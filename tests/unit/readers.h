/* Threads that check a table over and over while the test changes it. */
#pragma once

#include <pthread.h>

#include "tests/unit/support.h"

/* CMocka's assertions work on the test's own thread only, so readers count what they find. */
struct readers {
    bool (*is_right)(uint64_t draw);
    pthread_t threads[2];
    atomic_bool is_done;
    _Atomic uint64_t reads;
    _Atomic uint64_t wrong;
};

static inline void *readers_main(void *context)
{
    struct readers *readers = context;
    for (uint64_t seed = random_seed(); !atomic_load(&readers->is_done); readers->reads++)
        readers->wrong += !readers->is_right(random_next(&seed));
    return NULL;
}

static inline void readers_start(struct readers *readers)
{
    for (size_t i = 0; i < COUNT_OF(readers->threads); i++)
        assert_int_equal(pthread_create(&readers->threads[i], NULL, readers_main, readers), 0);
}

static inline bool readers_want_more(struct readers *readers)
{
    return readers->reads < 200000;
}

/* Returns the number of wrong answers. */
static inline uint64_t readers_stop(struct readers *readers)
{
    atomic_store(&readers->is_done, true);
    for (size_t i = 0; i < COUNT_OF(readers->threads); i++)
        pthread_join(readers->threads[i], NULL);
    return readers->wrong;
}
