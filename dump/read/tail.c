/* Sealing puts all totals and names after the last chunk, and until then the live files have them.
 */
#include "dump/read/tail.h"

#include <errno.h>

#define EXIT_PATIENCE_NS 2000000000U
#define FIRST_TAIL_SIZE (256 * KIB)

/* What a seal adds is in one piece, so it is all there if a chunk before it is. */
static bool has_whole_seal(const struct trace *trace)
{
    uint64_t seal_offset = UINT64_MAX;
    VECTOR_EACH (struct trace_ring, ring, trace->rings)
        if (ring->location.size && ring->location.segment == 0)
            seal_offset = LESSER(seal_offset, ring->location.offset);
    VECTOR_EACH (struct trace_chunk, chunk, trace->chunks)
        if (chunk->location.segment == 0 && chunk->location.offset < seal_offset)
            return true;
    return false;
}

static int load_tail(struct trace *trace, bool with_live_files, struct out *why)
{
    const struct trace peeked = *trace;
    int64_t size = folder_file_size(&trace->folder, trace->file);
    bool has_segments = trace->process.max_size && trace->process.keep == KEEP_LAST;
    for (uint64_t tail_size = FIRST_TAIL_SIZE;; tail_size *= 8) {
        bool covers_file = size <= (int64_t)tail_size;
        if (covers_file && !has_segments)
            break;
        trace->tail_size = tail_size;
        int error = trace_load(trace, with_live_files, why);
        trace->damaged_bytes = 0; /* a tail begins inside an object */
        if (error || (trace_knows_calls(trace) && (covers_file || has_whole_seal(trace))))
            return error;
        trace_free(trace);
        *trace = peeked;
        if (covers_file)
            break;
    }
    return trace_load(trace, with_live_files, why);
}

int trace_load_totals(struct trace *trace, struct out *why)
{
    return load_tail(trace, true, why);
}

int trace_load_at_exit(struct trace *trace, struct out *why)
{
    const struct trace peeked = *trace;
    /* Objects that the file could not take would not outlast a second try. */
    if (trace->process.csv != CSV_ON && !trace->in_memory.size)
        trace->deadline_ns = clock_monotonic_ns() + EXIT_PATIENCE_NS;
    int error = trace_load(trace, false, why);
    if (error != -ETIME)
        return error;
    trace_free(trace);
    *trace = peeked;
    why->size = 0;
    return load_tail(trace, false, why);
}
