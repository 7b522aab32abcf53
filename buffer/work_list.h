/*
 * Work that is recorded once and run many times, such as a graph or a command list.
 *
 * A list is one item, or a pair of earlier lists that run one after the other. Each is a name, so
 * equal ones are stored once, and lists that begin alike share that part. List 0 is not known.
 */
#pragma once

#include "buffer/call.h"

/* Its text has these numbers in hex, between spaces. A pair's text has two ids. */
struct work_item {
    uint64_t category; /* CATEGORY_OTHER for a node that does no work, and for the empty list */
    uint64_t function; /* that added it */
    uint64_t stack;
    uint64_t kernel;
    uint64_t direction;
    uint64_t bytes_plus_one; /* 0 if it has no size */
    uint64_t is_unknown;     /* it stands for work that we cannot see into */
};

enum { WORK_PAIR_NUMBERS = 2, WORK_ITEM_NUMBERS = sizeof(struct work_item) / sizeof(uint64_t) };

union work_list {
    struct work_item item;
    uint64_t numbers[WORK_ITEM_NUMBERS];
};

/* Returns how many numbers the text has, up to those of an item. */
static inline size_t work_list_parse(const char *text, union work_list *list)
{
    *list = (union work_list){0};
    size_t at = 0;
    for (; *text; text++) {
        if (*text != ' ')
            list->numbers[at] = list->numbers[at] << 4 | (uint64_t)(*text % 16 + *text / 64 * 9);
        else if (++at == WORK_ITEM_NUMBERS)
            return at;
    }
    return at + 1;
}
