/* An open chunk, whose calls are given out in order of start. */
#pragma once

#include "dump/base/sort.h"
#include "dump/read/trace.h"

struct chunk_cursor {
    /* {start in ns, tid << 32 | the record's place}. The key at `end` is UINT64_MAX. */
    const struct pair *next;
    const struct pair *end;
    uint64_t *words;
    const struct trace *trace;
    size_t number; /* of the trace, among those that are read */
    uint64_t offset_ns;

    uint64_t earliest;
    size_t size;          /* of its memory */
    struct vector pieces; /* its later calls, packed again: each a size and its records */
    size_t next_piece;
    struct pair order[];
};

/* What one thread needs to open chunks. Zeroed is ready. */
struct chunk_reader {
    struct fetcher fetcher;
    struct vector scratch;
};

/* Cursors with room for any chunk, which any thread may take or leave. Zeroed is empty. */
struct spare_cursors {
    struct chunk_cursor *_Atomic cursors[4];
};

/* How much memory a cursor may take, in return for time. */
enum cursor_fit { FIT_WIDE, FIT_EXACT, FIT_PIECES };

struct chunk_request {
    const struct trace *trace;
    const struct trace_chunk *chunk;
    size_t number;
    uint64_t offset_ns;
    enum cursor_fit fit;
    struct spare_cursors *spares;
};

/* Leaves null for a chunk that has nothing to give. */
int cursor_open(struct chunk_cursor **cursor, struct chunk_reader *reader,
                const struct chunk_request *request);

/* At `end`: goes on to the next piece, and leaves `next` at `end` if there is none. */
int cursor_refill(struct chunk_cursor *cursor);

/* The most memory that it takes. */
size_t cursor_bytes(const struct chunk_cursor *cursor);

/* Both may be null. */
void cursor_close(struct chunk_cursor *cursor, struct spare_cursors *spares);

void chunk_reader_free(struct chunk_reader *reader);
void spare_cursors_free(struct spare_cursors *spares);
