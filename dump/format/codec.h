/* Packs a ring's records into a few bytes each, and back. docs/trace-format.md has the layout. */
#pragma once

#include "buffer/ring.h"
#include "dump/base/sort.h"

/* Room that codec_pack() needs for this many words. */
#define CODEC_PACKED_MAX(words) (12 * (words) + 32)

/* Room, in words, that codec_unpack() needs. */
#define CODEC_UNPACKED_MAX (RING_WORDS + RECORD_MAX_WORDS)

struct packed {
    size_t size;
    uint64_t calls;
    uint64_t earliest; /* the lowest start of a call */
};

struct packed codec_pack(struct records records, uint8_t *bytes);

/* Leaves out fields that a later release has added. -EBADMSG if the bytes are not records. */
int codec_unpack(const uint8_t *bytes, size_t size, uint64_t *words, struct records *records);

/* The calls among unpacked records. */
struct call_index {
    struct pair *calls; /* {start, tid << 32 | the record's place}, in the caller's memory */
    size_t count;
};

/* The same, and lists the calls, of which there may be half as many as words. */
__attribute__((nonnull(5))) int codec_unpack_indexed(const uint8_t *bytes, size_t size,
                                                     uint64_t *words, struct records *records,
                                                     struct call_index *index);
