/* Gives each operation its start and its end, as soon as those before it have theirs. */
/* lint: -I$CUDA/include */
#include <sys/mman.h>

#include "tests/gpu/simulator/driver/driver.h"

enum { MOST_OPERATIONS = 1 << 25 };

struct operation *operations;
size_t operation_count;

static pthread_cond_t placed = PTHREAD_COND_INITIALIZER;

static bool place_next(CUstream stream)
{
    struct operation *operation = stream->first_unplaced;
    if (!operation || (operation->after && !operation->after->end))
        return false;
    if (!operation->start) {
        uint64_t ready =
            operation->after ? operation->after->end : operation->submitted + SUBMISSION_NS;
        operation->start = later(ready, stream->placed_until) + operation->gap;
        if (operation->work.kind == HOST_FUNCTION)
            host_functions_wake();
        else
            operation->end = operation->start + operation->work.duration;
    }
    if (!operation->end)
        return false;
    stream->placed_until = operation->end;
    stream->first_unplaced = operation->next;
    return true;
}

void schedule_all(void)
{
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (CUstream stream = streams; stream; stream = stream->next)
            while (place_next(stream))
                has_moved = true;
    }
    pthread_cond_broadcast(&placed);
}

static struct operation *append(struct operation added)
{
    if (!operations)
        operations = mmap(NULL, MOST_OPERATIONS * sizeof(*operations), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (operations == MAP_FAILED || operation_count == MOST_OPERATIONS)
        abort();
    struct operation *operation = &operations[operation_count++];
    CUstream stream = added.stream;
    *operation = added;
    operation->submitted = clock_now();
    if (stream->last)
        stream->last->next = operation;
    stream->last = operation;
    if (!stream->first_unplaced)
        stream->first_unplaced = operation;
    place_next(stream);
    return operation;
}

struct operation *operation_add(CUstream stream, const struct work *work, uint64_t gap)
{
    work_move_data(work);
    const struct tracer *tracer = simulated_tracing.tracer;
    struct operation *operation =
        append((struct operation){.work = *work, .stream = stream, .gap = gap});
    if (tracer)
        tracer->note_operation(operation);
    return operation;
}

void schedule_after(CUstream stream, struct operation *operation)
{
    if (!operation_is_done(operation))
        append((struct operation){.work.kind = DEPENDENCY, .stream = stream, .after = operation});
}

bool operation_is_done(const struct operation *operation)
{
    return !operation || (operation->end && operation->end <= clock_now());
}

void operation_wait(const struct operation *operation)
{
    if (operation_is_done(operation))
        return;
    while (!operation->end)
        pthread_cond_wait(&placed, &driver_mutex);
    clock_wait_until(operation->end + COMPLETION_NS);
}
