/* Takes from a checkpoint what neither the trace nor its live files have. */
#include "dump/read/trace.h"

struct fallback {
    struct trace *trace;
    size_t offset;  /* of the checkpoint in memory */
    bool is_latest; /* nothing else tells how the process went on */
};

/* Any other copy of a ring is later than the checkpoint's, whose chunk precedes its ring. */
static int visit_checkpoint(void *context, const msgpack_object *map, struct location location)
{
    const struct fallback *fallback = context;
    struct trace *trace = fallback->trace;
    location.offset += fallback->offset;
    checkpoint_parse(map, &trace->checkpoint);
    bool is_wanted = fallback->is_latest || object_is(object_get(map, "kind"), "names") ||
                     (trace->checkpoint.has_private && !trace->ending.clean);
    if (format_chunk_record_kind(map) >= 0 || format_ring_record_kind(map) >= 0) {
        uint64_t ring = object_number(map, "ring", 0);
        is_wanted = ring >= VECTOR_COUNT(trace->rings, struct trace_ring) ||
                    !VECTOR_ITEMS(trace->rings, struct trace_ring)[ring].location.size;
        trace->needs_checkpoint |= is_wanted;
    }
    return is_wanted ? trace_visit(trace, map, location) : 0;
}

int trace_scan_checkpoint(struct trace *trace, size_t offset)
{
    struct fallback fallback = {trace, offset, !trace->has_end && !trace->has_live_files};
    struct scan scan = {.visit = visit_checkpoint, .context = &fallback};
    struct vector bytes = {trace->in_memory.data + offset, .size = trace->in_memory.size - offset};
    int error = scan_memory(&scan, &bytes, SEGMENT_IN_MEMORY);
    scan_free(&scan);
    uint64_t damaged = fallback.is_latest ? scan.damaged_bytes + scan.cut_bytes : 0;
    trace->damaged_bytes += damaged;
    trace->needs_checkpoint |= fallback.is_latest;
    /* A running process may have begun a ring since its live files were listed. */
    bool lacks_rings = trace->needs_checkpoint && !trace->is_running;
    trace->ends_at_checkpoint = lacks_rings && (!trace->checkpoint.is_final || damaged);
    trace->had_private |= trace->checkpoint.has_private;
    trace->needs_checkpoint |= trace->checkpoint.has_private && !trace->ending.clean;
    if (!trace->needs_checkpoint)
        trace->in_memory.size = offset;
    return error;
}

void trace_drop_checkpoint(const struct trace *trace)
{
    if (trace->has_end && !trace->needs_checkpoint)
        checkpoint_remove(&trace->folder);
}
