/*
 * Appends objects to a trace, within its bound and the disk's. No descriptor stays open.
 * One thread at a time may use a writer.
 */
#pragma once

#include "dump/base/files.h"
#include "dump/format/format.h"

struct writer {
    const struct folder *folder;
    const struct process *process;

    uint64_t oldest_segment;
    uint64_t segment;       /* the one that takes chunks */
    uint64_t segment_bytes; /* of chunks in it */
    uint64_t bytes;         /* in all segments */
    uint64_t rings;         /* each will add its totals at the end */
    size_t names_written;   /* to that segment, in bytes of the name list */
    uint64_t room;          /* that the disk is known to have */
    struct vector scratch;
};

/* Creates the trace's first file. */
int writer_create(struct writer *writer, struct folder *folder, const struct process *process);

/* Continues the trace of a process that has died, after the `cut_bytes` that its death tore. */
int writer_resume(struct writer *writer, const struct folder *folder, const struct process *process,
                  uint64_t cut_bytes);

void writer_free(struct writer *writer);

/* The most words that a ring should hold, for its chunks to suit the trace's bound. */
uint32_t writer_ring_limit(const struct process *process);

/* Adds a chunk, after the names that its segment lacks. -ERANGE once the trace is at its bound. */
int writer_add_chunk(struct writer *writer, const struct vector *chunk, struct name_list names);

/* The same with no chunk. */
int writer_add_names(struct writer *writer, struct name_list names);

/* Adds totals and the like, which no bound keeps out. */
int writer_add_essential(struct writer *writer, const struct vector *objects);
