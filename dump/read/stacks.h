/*
 * The texts in which a trace keeps stacks and modules, and the files that those lead to.
 *
 * A stack is its frames, innermost first, as in "1:11a8 2:27249": a module's id, and an address
 * inside the call instruction as the module's file counts them. Module 0 is code that has no file.
 * A module is its identity, a space and its path. It also gives its frames their kind: one whose
 * identity is "script:NAME" is the function NAME in a file of source, and its offsets are lines.
 */
#pragma once

#include <sys/stat.h>

#include "dump/read/trace.h"

#define NATIVE_DEPTH 128
#define STACK_DEPTH 384 /* with the frames of scripts */

/* A frame is one number, by which the frames of a module sort together. */
#define FRAME_OFFSET_BITS 48

static inline uint64_t frame_offset(uint64_t frame)
{
    return frame & (((uint64_t)1 << FRAME_OFFSET_BITS) - 1);
}

static inline uint64_t frame_module(uint64_t frame)
{
    return frame >> FRAME_OFFSET_BITS;
}

static inline uint64_t frame_at(uint64_t module, uint64_t offset)
{
    return module << FRAME_OFFSET_BITS | frame_offset(offset);
}

void stack_write_frame(struct out *stack, uint64_t frame);

/* Returns the number of frames, up to any damage. */
size_t stack_read(const struct trace *trace, uint64_t stack, uint64_t frames[STACK_DEPTH]);

/* An identity is the build id in hex. This writes it if it is among the ELF notes. */
bool identity_from_notes(struct out *identity, const char *notes, size_t size, size_t alignment);

/* A file without one has only its size and time to be known by. */
void identity_from_status(struct out *identity, const struct stat *status);

static inline const char *module_of(const struct trace *trace, uint64_t frame)
{
    return trace_listed(trace, &trace->modules, frame_module(frame));
}

static inline const char *module_path(const char *module)
{
    const char *space = strchr(module, ' ');
    return space ? space + 1 : "";
}

#define SCRIPT_PREFIX "script:"

enum frame_kind { FRAME_NATIVE, FRAME_SCRIPT };

static inline enum frame_kind module_frame_kind(const char *module)
{
    return strncmp(module, SCRIPT_PREFIX, strlen(SCRIPT_PREFIX)) == 0 ? FRAME_SCRIPT : FRAME_NATIVE;
}

static inline const char *script_function(struct out *function, const char *module)
{
    module += strlen(SCRIPT_PREFIX);
    out_bytes(function, module, strcspn(module, " "));
    return out_string(function);
}

/* Adds each frame of the trace once, in order, as the key of a struct pair. */
int frames_list(struct vector *list, const struct trace *trace);

/* A descriptor for the file if it is still the one that ran. -ESTALE if it is another. */
int module_open(const char *module);

/* The same for its separate debug file. `fd` is what module_open() returned. */
int module_open_debug(const char *module, int fd);

/* The function of each native frame of a trace, from the symbol tables of its modules. */
struct frame_names {
    struct vector frames; /* struct pair: {frame, offset in `text`}, sorted */
    struct vector text;
};

int frame_names_load(struct frame_names *names, const struct trace *trace);
void frame_names_free(struct frame_names *names);

/* Empty if it is not known. */
const char *frame_name(const struct frame_names *names, uint64_t frame);

/* Writes a symbol as valid UTF-8, and a C++ one demangled, without its parameters. */
void symbol_make_readable(char readable[NAME_MAX_LENGTH + 1], const char *symbol);
