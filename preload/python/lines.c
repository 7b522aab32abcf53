/* Decodes a code object's table of lines. PyCode_Addr2Line() may take a lock. */
#include "preload/python/frames.h"

/* An instruction, or a word of its cache. */
#define UNIT_SIZE 2

struct table_reader {
    const struct python_memory *memory;
    uintptr_t next;
    uint64_t left;
    size_t at;
    size_t size;
    uint8_t piece[512];
};

/* -1 at the end. */
ALWAYS_INLINE int next_byte(struct table_reader *table)
{
    if (UNLIKELY(table->at == table->size)) {
        size_t size = LESSER(table->left, sizeof(table->piece));
        if (!size || !table->memory->read(table->memory, table->piece, table->next, size))
            return -1;
        table->next += size;
        table->left -= size;
        table->size = size;
        table->at = 0;
    }
    return table->piece[table->at++];
}

/* 3.9: each pair moves on by so many bytes, and then by so many lines. */
static int64_t line_by_steps(struct table_reader *table, int64_t line, uint64_t offset)
{
    uint64_t start = 0;
    for (int bytes; (bytes = next_byte(table)) >= 0 && (start += (unsigned)bytes) <= offset;)
        line += (int8_t)next_byte(table);
    return line;
}

/* 3.10: each pair is a length in bytes, and the change of line that it begins with. */
static int64_t line_by_ranges(struct table_reader *table, int64_t line, uint64_t offset)
{
    uint64_t end = 0;
    for (int bytes; (bytes = next_byte(table)) >= 0;) {
        int change = next_byte(table);
        bool has_line = change != 0x80;
        line += has_line ? (int8_t)change : 0;
        if ((end += (unsigned)bytes) > offset)
            return has_line ? line : 0;
    }
    return 0;
}

/* Six bits to a byte, lowest first. The lowest of all is the sign. */
static int64_t read_signed(struct table_reader *table)
{
    uint64_t value = 0;
    int byte = 64;
    for (unsigned shift = 0; byte >= 0 && byte & 64 && shift < 36; shift += 6)
        value |= (uint64_t)((byte = next_byte(table)) & 63) << shift;
    return value & 1 ? -(int64_t)(value / 2) : (int64_t)(value / 2);
}

/* From 3.11: only an entry's first byte has the high bit, and it holds a form and a length. */
static int64_t line_by_locations(struct table_reader *table, int64_t line, uint64_t offset)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14, NO_LINE = 15 };
    uint64_t end = 0;
    for (int byte; (byte = next_byte(table)) >= 0;) {
        if (byte < 0x80)
            continue;
        int form = byte >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG)
            line += read_signed(table);
        else if (form > ONE_LINE && form < NO_COLUMNS)
            line += form - ONE_LINE;
        if ((end += (uint64_t)(byte % 8 + 1) * UNIT_SIZE) > offset)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

/* Another thread may replace the list of copies meanwhile. The copy itself stays. */
static uintptr_t find_copy(const struct python_memory *memory, const struct python_frame *frame)
{
    uintptr_t list = 0;
    uintptr_t copy = 0;
    for (int attempt = 0; attempt < 8; attempt++) {
        uintptr_t former = list;
        if (!memory->read(memory, &list, frame->code + memory->layout->copies, sizeof(list)))
            break;
        if (list == former)
            return copy;
        if (!memory->read(memory, &copy, list + (1 + frame->copy_index) * sizeof(copy),
                          sizeof(copy)))
            copy = 0;
    }
    return 0;
}

uint32_t python_frame_line(const struct python_memory *memory, const struct python_frame *frame)
{
    const struct python_layout *layout = memory->layout;
    struct table_reader table = {.memory = memory};
    int32_t first = 0;
    if (!memory->read(memory, &first, frame->code + layout->first_line, sizeof(first)) ||
        !memory->read(memory, &table.next, frame->code + layout->line_table, sizeof(table.next)) ||
        !memory->read(memory, &table.left, table.next + layout->header, sizeof(table.left)) ||
        table.left > UINT32_MAX)
        return 0;
    table.next += layout->header + 2 * sizeof(uint64_t); /* past its size and its hash */
    uintptr_t start = frame->copy_index  ? find_copy(memory, frame)
                      : layout->bytecode ? frame->code + layout->bytecode
                                         : 0;
    uint64_t offset = frame->instruction - start;
    if (offset > INT32_MAX)
        return 0;
    int64_t line = layout->minor == 9    ? line_by_steps(&table, first, offset)
                   : layout->minor == 10 ? line_by_ranges(&table, first, offset * UNIT_SIZE)
                                         : line_by_locations(&table, first, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
