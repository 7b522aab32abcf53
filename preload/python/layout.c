/* The offsets of each version, as its headers give them. */
#include "preload/python/layout.h"

#include <string.h>

#define FIRST_WITH_TABLE 13

/* From 3.13 these are not offsets, but the words of the interpreter's table that hold them. */
static const struct python_layout layouts[] = {
    {9, 16, 176, 24, 0, 24, 32, 104, 0, 0, 104, 112, 120, 40, 0, 0},
    {10, 16, 176, 24, 48, 24, 32, 96, 0, 0, 104, 112, 120, 40, 0, 0},
    {11, 16, 152, 8, 56, 48, 32, 56, 69, 0, 112, 128, 136, 72, 184, 0},
    {12, 16, 136, 0, 56, 8, 0, 56, 70, 0, 112, 128, 136, 68, 192, 0},
    {13, 44, 24, 23, 0, 29, 30, 31, 33, 0, 35, 37, 38, 39, 43, 0},
    {14, 50, 27, 26, 0, 32, 33, 34, 36, 38, 40, 42, 43, 44, 48, 49},
};

_Static_assert(COUNT_OF(layouts) == PYTHON_NEWEST_MINOR - PYTHON_OLDEST_MINOR + 1, "one for each");

static bool look_up(struct python_layout *layout, const uint64_t *table)
{
    uint16_t *const members[] = {&layout->header,   &layout->thread_id,  &layout->top,
                                 &layout->previous, &layout->code,       &layout->instruction,
                                 &layout->owner,    &layout->copy_index, &layout->file,
                                 &layout->name,     &layout->line_table, &layout->first_line,
                                 &layout->bytecode, &layout->copies};
    if (!table || memcmp(table, "xdebugpy", sizeof(*table)) != 0)
        return false;
    uint64_t largest = 0;
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        uint64_t offset = *members[i] ? table[*members[i]] : 0;
        largest = GREATER(largest, offset);
        *members[i] = (uint16_t)offset;
    }
    unsigned in_frame = GREATER(GREATER(layout->previous, layout->code),
                                GREATER(layout->instruction, layout->owner));
    return largest < KIB && layout->header >= 16 &&
           GREATER(in_frame, layout->copy_index) + sizeof(uint64_t) <= PYTHON_FRAME_SIZE;
}

bool python_layout_find(struct python_layout *layout, unsigned minor, const void *runtime)
{
    if (minor < PYTHON_OLDEST_MINOR || minor > PYTHON_NEWEST_MINOR)
        return false;
    *layout = layouts[minor - PYTHON_OLDEST_MINOR];
    return minor < FIRST_WITH_TABLE || look_up(layout, runtime);
}
