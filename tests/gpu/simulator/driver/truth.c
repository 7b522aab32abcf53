/* What the device really did: its busy time, and at exit a CSV file in $SIMULATED_GPU_LOG. */
/* lint: -I$CUDA/include */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/gpu/simulator/driver/driver.h"

struct interval {
    uint64_t start, end;
};

static int by_start(const void *first, const void *second)
{
    const struct interval *left = first, *right = second;
    return (left->start > right->start) - (left->start < right->start);
}

uint64_t simulated_busy_ns(int device, uint64_t from, uint64_t to)
{
    LOCKED;
    struct interval *intervals = calloc(operation_count + 1, sizeof(*intervals));
    size_t count = 0;
    for (const struct operation *each = operations; each < operations + operation_count; each++)
        if (each->work.kind <= FILL && each->stream->context->device == device)
            intervals[count++] = (struct interval){each->start, each->end < to ? each->end : to};
    qsort(intervals, count, sizeof(*intervals), by_start);
    uint64_t busy = 0;
    for (size_t i = 0; i < count; i++) {
        from = later(from, intervals[i].start);
        busy += later(from, intervals[i].end) - from;
        from = later(from, intervals[i].end);
    }
    free(intervals);
    return busy;
}

static pid_t owner;

__attribute__((constructor)) static void note_owner(void)
{
    owner = getpid();
}

__attribute__((destructor)) static void write_log(void)
{
    static const char *const kinds[] = {"kernel", "copy", "fill"};
    const char *path = getenv("SIMULATED_GPU_LOG");
    FILE *file = path && operation_count && getpid() == owner ? fopen(path, "w") : NULL;
    if (!file)
        return;
    LOCKED;
    (void)fputs("kind,name,device,stream,graph_launch,bytes,submitted_ns,start_ns,end_ns\n", file);
    for (const struct operation *each = operations; each < operations + operation_count; each++)
        if (each->work.kind <= FILL)
            (void)fprintf(file, "%s,%s,%d,%u,%" PRIu64 ",%zu,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n",
                          kinds[each->work.kind], each->work.name, each->stream->context->device,
                          each->stream->number, each->graph_launch, each->work.bytes,
                          each->submitted, each->start, each->end);
    (void)fclose(file);
}
