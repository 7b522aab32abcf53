/* The files that hold a trace's objects: TRACE_FILE is segment 0, and a flight recorder adds more.
 */
#pragma once

#include "dump/base/files.h"
#include "dump/base/out.h"
#include "dump/format/object.h"

#define SEGMENT_LIMIT 4096
#define SEGMENT_NAME_SIZE 32

void segment_name(struct out *name, uint64_t segment);

/* Fills `segments` with a struct pair for each number above 0 that exists, lowest key first. */
int segments_list(const struct folder *folder, struct vector *segments);

/* Where a framed object is. */
struct location {
    uint64_t offset;
    uint32_t size;
    uint32_t segment;
};

/* One pass over a segment, which skips from damage to the next sync marker. */
struct scan {
    /* A positive result ends the scan early. */
    int (*visit)(void *context, const msgpack_object *map, struct location location);
    void *context;
    bool ends_early;    /* so reading far ahead would be wasted */
    uint64_t tail_size; /* if not 0, only this much of a file's end is read */

    /* Added up over all segments. */
    uint64_t version;       /* the highest that a header gave */
    uint64_t objects;       /* whole ones */
    uint64_t damaged_bytes; /* between whole objects */
    uint64_t cut_bytes;     /* after the last whole object of a segment */

    struct parser parser;
    struct vector window;
};

/* -ENOEXEC for a file that is no segment, -ENOTSUP for one of a newer format. */
int scan_file(struct scan *scan, int fd, uint32_t segment);
int scan_memory(struct scan *scan, const struct vector *bytes, uint32_t segment);
void scan_free(struct scan *scan);
