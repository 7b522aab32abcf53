/* A chunk knows only its earliest start, so it is taken to end where its ring's next one begins. */
#include "tools/stream/stretch.h"

uint64_t stretch_before_end(const struct trace *trace, uint64_t rows)
{
    struct vector starts = {0};
    VECTOR_EACH (struct trace_chunk, each, trace->chunks)
        if (each->chunk.record_kind == RECORD_KIND_CALL)
            must(pairs_add(&starts, trace_time(trace, each->chunk.earliest), each->chunk.calls));
    must(pairs_sort_vector(&starts));
    size_t at = VECTOR_COUNT(starts, struct pair);
    for (uint64_t seen = 0; at && seen < rows;)
        seen += VECTOR_ITEMS(starts, struct pair)[--at].value;
    uint64_t time_ns = at ? VECTOR_ITEMS(starts, struct pair)[at - !rows].key : 0;
    vector_free(&starts);
    return time_ns;
}

void stretch_read(const struct trace *trace, uint64_t from_ns, const struct analyzer *analyzer,
                  const void *options)
{
    struct trace rest = *trace;
    rest.is_narrowed = from_ns;
    rest.from_ns = from_ns;
    rest.to_ns = UINT64_MAX;
    rest.rows = rest.annotation_rows = 0; /* too few are read to be worth a second thread */
    rest.chunks = (struct vector){0};
    const struct trace_chunk *chunks = VECTOR_ITEMS(trace->chunks, struct trace_chunk);
    size_t count = VECTOR_COUNT(trace->chunks, struct trace_chunk);
    for (size_t i = 0; i < count; i++) {
        const struct chunk *own = &chunks[i].chunk;
        const struct chunk *next = &chunks[i + (i + 1 < count)].chunk;
        if (next->ring != own->ring || next->earliest <= own->earliest ||
            trace_time(trace, next->earliest) >= from_ns)
            *VECTOR_ADD(rest.chunks, struct trace_chunk) = chunks[i];
    }
    analysis_run_alone(&(struct inputs){.traces = &rest, .count = 1}, analyzer, options, true);
    vector_free(&rest.chunks);
}
