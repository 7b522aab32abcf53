/* A runtime takes a row of counters at its first allocation. */
#include "preload/call/allocated.h"

#define RUNTIME_LIMIT 8
#define DEVICES 256

static const struct runtime *_Atomic owners[RUNTIME_LIMIT];
static _Atomic int64_t levels[RUNTIME_LIMIT][DEVICES];

void allocated_note(const struct runtime *runtime, struct call *call)
{
    uint64_t device = call_get(call, FIELD_DEVICE, NO_DEVICE);
    int64_t bytes = (int64_t)(call_get(call, FIELD_BYTES, 0) & INT64_MAX);
    int64_t change = call_is(call, FLAG_FREES) ? -bytes : bytes;
    for (size_t i = 0; i < RUNTIME_LIMIT && device < DEVICES; i++) {
        const struct runtime *found = NULL;
        if (!atomic_compare_exchange_strong(&owners[i], &found, runtime) && found != runtime)
            continue;
        uint64_t level = (uint64_t)atomic_fetch_add(&levels[i][device], change) + (uint64_t)change;
        call_set(call, FIELD_ALLOCATED, level > INT64_MAX ? 0 : level);
        return;
    }
}
