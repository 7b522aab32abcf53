/* A chunk's calls, packed again in order of start, so that they can be unpacked a few at a time. */
#pragma once

#include "dump/base/sort.h"
#include "dump/format/codec.h"

/* Zeroed is empty. */
struct pieces {
    struct vector bytes;
    size_t next;
};

/* The value of each pair is a call's tid << 32 | its record's place in `words`. */
int pieces_pack(struct pieces *pieces, const uint64_t *words, const struct pair *order,
                size_t count);

static inline bool pieces_are_left(const struct pieces *pieces)
{
    return pieces->next < pieces->bytes.size;
}

/* `words` has room for CODEC_UNPACKED_MAX, but only a few KiB of it are touched. */
int pieces_unpack_next(struct pieces *pieces, uint64_t *words, struct records *records);
