/* Writes and reads the texts of stacks and of modules' identities. */
#include "dump/read/stacks.h"

#include <elf.h>

#define LONGEST_BUILD_ID 64

void stack_write_frame(struct out *stack, uint64_t frame)
{
    char text[2 * NUMBER_ROOM] = " ";
    char *at = put_hex(text + (stack->size > 0), frame_module(frame));
    *at = ':';
    out_bytes(stack, text, (size_t)(put_hex(at + 1, frame_offset(frame)) - text));
}

static bool read_hex(const char **text, unsigned bits, uint64_t *value)
{
    size_t digits = strspn(*text, "0123456789abcdef");
    if (!digits || digits > bits / 4)
        return false;
    for (*value = 0; digits--; ++*text)
        *value = *value * 16 + (uint64_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    return true;
}

size_t stack_read(const struct trace *trace, uint64_t stack, uint64_t frames[STACK_DEPTH])
{
    const char *text = trace_listed(trace, &trace->stacks, stack);
    size_t count = 0;
    uint64_t module = 0;
    uint64_t offset = 0;
    while (count < STACK_DEPTH && read_hex(&text, 64 - FRAME_OFFSET_BITS, &module) &&
           *text++ == ':' && read_hex(&text, FRAME_OFFSET_BITS, &offset)) {
        frames[count++] = frame_at(module, offset);
        text += *text == ' ';
    }
    return count;
}

bool identity_from_notes(struct out *identity, const char *notes, size_t size, size_t alignment)
{
    size_t spare = alignment == 8 ? 7 : 3;
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof(note) <= size; at = (at + note.n_descsz + spare) & ~spare) {
        memcpy(&note, notes + at, sizeof(note));
        const char *owner = notes + at + sizeof(note);
        at = (at + sizeof(note) + note.n_namesz + spare) & ~spare;
        if (at + note.n_descsz > size || note.n_type != NT_GNU_BUILD_ID || note.n_descsz < 2 ||
            note.n_namesz != sizeof(ELF_NOTE_GNU) ||
            memcmp(owner, ELF_NOTE_GNU, note.n_namesz) != 0)
            continue;
        for (size_t i = 0; i < LESSER(note.n_descsz, LONGEST_BUILD_ID); i++) {
            uint64_t byte = (unsigned char)notes[at + i];
            out_format(identity, "%lx%lx", byte / 16, byte % 16);
        }
        return true;
    }
    return false;
}

void identity_from_status(struct out *identity, const struct stat *status)
{
    out_format(identity, "%ld@%ld.%ld", status->st_size, status->st_mtim.tv_sec,
               status->st_mtim.tv_nsec);
}
