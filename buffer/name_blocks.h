/*
 * The memory behind names.h: blocks of growing size, which never move. Adding needs the tables
 * lock. A name's *place* is its block's number and its offset there, and is never 0.
 */
#pragma once

#include "buffer/names.h"

#define NAME_BLOCKS 16
#define NAME_PLACE_BITS 24

struct name_block {
    char *data;
    size_t start; /* the bytes of names in earlier blocks */
};

/* From 1. */
extern HIDDEN struct name_block name_blocks[NAME_BLOCKS + 1];

ALWAYS_INLINE struct name *name_at(uint32_t place)
{
    return (void *)(name_blocks[place >> NAME_PLACE_BITS].data + place % (1U << NAME_PLACE_BITS));
}

/* The place of `size` free bytes at the end of the list, or 0 if there is no memory. */
uint32_t name_blocks_make_room(size_t size);

/* Takes that many of them into the list. */
void name_blocks_publish(size_t size);
