/* Turns the runtimes' rows into one table, and keeps what all runtimes count together. */
#include "hooks/hook.h"

#include "hooks/runtimes.def"

#define RESOLVED(function, count, status_from, stream_at, ...)                                     \
    {.name = #function,                                                                            \
     .runtime = &RUNTIME,                                                                          \
     .arguments = (count),                                                                         \
     .status = (status_from),                                                                      \
     .stream = (stream_at),                                                                        \
     .category = CATEGORY_##__VA_ARGS__},
#define PLAIN(function, ...) RESOLVED(function, __VA_ARGS__, .is_exported = true)
#define EXPORTED(function, symbol_version, ...)                                                    \
    PLAIN(function, __VA_ARGS__, .version = #symbol_version)

#define UNKNOWN ARGUMENTS_UNKNOWN
#define RETURNED STATUS_RETURNED
#define POINTER STATUS_POINTER
#define NONE STATUS_NONE
#define DEFAULT STREAM_DEFAULT
#define DEVICE STREAM_NONE_BUT_DEVICE

const struct function catalog[] = {
#include "hooks/runtimes.def"
};

const size_t catalog_size = COUNT_OF(catalog);

_Static_assert(COUNT_OF(catalog) <= CATALOG_LIMIT, "raise CATALOG_LIMIT");

_Atomic uint64_t hook_contexts;

uint64_t hook_new_stream(uint64_t device)
{
    static _Atomic uint64_t streams;
    uint64_t number = atomic_fetch_add_explicit(&streams, 1, memory_order_relaxed) + 1;
    return place_bits(FIELD_STREAM, number) | place_bits(FIELD_DEVICE, device);
}
