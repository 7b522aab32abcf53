/* What packing and unpacking agree on. docs/trace-format.md describes it. */
#pragma once

#include "buffer/span.h"
#include "dump/format/codec.h"

/* The lowest four bits of a record's first byte are the width codes of its gap and duration. */
enum {
    HEAD_WIDE_FUNCTION = 1 << 4,
    HEAD_HAS_WORK = 1 << 5,
    HEAD_NEW_WORK = 1 << 6,
    HEAD_HAS_FIELDS = 1 << 7,
    /* New work without work is the next span of the same call. Then bit 4 has another meaning. */
    HEAD_NEXT_SPAN = HEAD_NEW_WORK,
    HEAD_OTHER_ITEM = 1 << 4,
    HISTORY_SLOTS = 32,
    FORMAT_FIELDS = 32,
};

/* The last call of each function, or of another that shares its slot. */
struct history {
    struct work work[HISTORY_SLOTS];
    uint64_t fields[HISTORY_SLOTS][FORMAT_FIELDS]; /* value 0 is the mask of those present */
};

/* For work words, code 0 stands for no bytes at all. */
#define CHANGE_BYTES(code) ((1U << (code)) & ~1U)
