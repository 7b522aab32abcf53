/* Follows the interpreter's objects to a frame's names. */
#include "preload/python/frames.h"

/* The first that is no thread, generator or frame object, from 3.12. */
#define OWNED_BY_INTERPRETER 3

static uintptr_t word_at(const struct python_memory *memory, uintptr_t address)
{
    uintptr_t word = 0;
    return memory->read(memory, &word, address, sizeof(word)) ? word : 0;
}

uintptr_t python_top_frame(const struct python_memory *memory, uintptr_t state)
{
    const struct python_layout *layout = memory->layout;
    uintptr_t holder =
        layout->c_call && layout->bytecode ? word_at(memory, state + layout->c_call) : state;
    return holder ? word_at(memory, holder + layout->top) : 0;
}

bool python_frame_read(const struct python_memory *memory, uintptr_t address,
                       struct python_frame *frame)
{
    const struct python_layout *layout = memory->layout;
    _Alignas(uint64_t) uint8_t bytes[PYTHON_FRAME_SIZE];
    size_t last = GREATER(GREATER(layout->instruction, layout->owner), layout->copy_index);
    if (!memory->read(memory, bytes, address, (last | 7) + 1))
        return false;
    *frame = python_frame_place(layout, bytes);
    if (layout->copies)
        memcpy(&frame->copy_index, bytes + layout->copy_index, sizeof(frame->copy_index));
    frame->is_shim = layout->owner && bytes[layout->owner] >= OWNED_BY_INTERPRETER;
    frame->is_entry = !layout->owner || (layout->minor == 11 && bytes[layout->owner - 1]);
    return true;
}

uintptr_t python_code_type(const struct python_memory *memory, const struct python_frame *frame)
{
    static const char wanted[] = "code";
    char name[sizeof(wanted)];
    size_t header = memory->layout->header;
    uintptr_t type = word_at(memory, frame->code + header - sizeof(uintptr_t));
    bool is_code = type &&
                   memory->read(memory, name, word_at(memory, type + header + 8), sizeof(name)) &&
                   memcmp(name, wanted, sizeof(name)) == 0;
    return is_code ? type : 0;
}

static void out_code_point(struct out *out, uint32_t point)
{
    /* Python keeps a path's bytes that are not UTF-8 as these. */
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
        out_bytes(out, &(char){point ? (char)point : '?'}, 1);
        return;
    }
    size_t more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    char bytes[4] = {(char)(0xff80 >> more | point >> 6 * more)};
    for (size_t i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (point >> 6 * (more - i) & 0x3f));
    out_bytes(out, bytes, more + 1);
}

static bool read_text(const struct python_memory *memory, uintptr_t object, struct out *out)
{
    const struct python_layout *layout = memory->layout;
    struct {
        uint64_t length, hash, state;
    } head;
    if (!object || !memory->read(memory, &head, object + layout->header, sizeof(head)))
        return false;
    unsigned bits = (unsigned)head.state >> (layout->copies ? 8 : 2);
    size_t width = bits & 7;
    bool is_compact = bits & 8;
    bool is_ascii = bits & 16;
    if (width != 1 && width != 2 && width != 4)
        return false;
    /* Before 3.12 both headers also had a word for wide characters. */
    size_t wide = layout->minor < 12 ? sizeof(uintptr_t) : 0;
    uintptr_t data = object + layout->header + sizeof(head) + wide +
                     (is_compact && is_ascii ? 0 : 2 * sizeof(uintptr_t) + wide);
    data = is_compact ? data : word_at(memory, data);
    char piece[256];
    size_t size = LESSER(head.length, out->capacity) * width;
    for (size_t done = 0; done < size; done += sizeof(piece)) {
        size_t bytes = LESSER(size - done, sizeof(piece));
        if (!memory->read(memory, piece, data + done, bytes))
            return false;
        if (is_ascii && !memchr(piece, 0, bytes)) {
            out_bytes(out, piece, bytes);
            continue;
        }
        for (size_t at = 0; at < bytes; at += width) {
            uint32_t point = 0;
            memcpy(&point, piece + at, width);
            out_code_point(out, point);
        }
    }
    return true;
}

bool python_frame_file(const struct python_memory *memory, const struct python_frame *frame,
                       struct out *file)
{
    return read_text(memory, word_at(memory, frame->code + memory->layout->file), file);
}

bool python_frame_function(const struct python_memory *memory, const struct python_frame *frame,
                           struct out *function)
{
    return read_text(memory, word_at(memory, frame->code + memory->layout->name), function);
}
