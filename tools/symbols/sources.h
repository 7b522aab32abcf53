/* Where in the source a trace's stacks lead. Its texts are valid UTF-8, and last until exit. */
#pragma once

#include "dump/base/map.h"
#include "dump/read/stacks.h"
#include "tools/base/containers.h"

enum owner {
    OWNER_USER,
    OWNER_LIBRARY,
    OWNER_PLATFORM, /* what runs a program, and says nothing about why a call was made */
};

/* One function on a stack, which may have been inlined. Equal texts have equal addresses. */
struct source {
    const char *function; /* "module+0x1a2b" if it has no name */
    const char *label;    /* the function as people are shown it, which may say more */
    const char *file;     /* empty if it is not known */
    const char *module;   /* its path, or empty */
    uint32_t line;        /* 0 if it is not known */
    enum owner owner;
    bool is_named;
    bool is_script;
};

/* Set `trace` and leave the rest zero. Nothing is read until it is needed. Each thread needs its
 * own. */
struct sources {
    const struct trace *trace;
    const struct frame_names *borrowed_names; /* the trace's, if the caller has loaded them */
    struct frame_names names;
    struct map frames; /* those that have been looked up */
    struct vector stack;
};

/* The functions at a frame, innermost first. There is at least one. */
struct frame_sources {
    const struct source *items;
    size_t count;
};

/* Warns of a file that has changed or gone. */
struct frame_sources sources_of_frame(struct sources *sources, uint64_t frame);

/* Whether it has been looked up or stored, so that its file is not needed. */
bool sources_know(struct sources *sources, uint64_t frame);

/* struct source, innermost first, until the next call. Below the level of stacks, only Python's. */
const struct vector *sources_of_stack(struct sources *sources, uint64_t stack);

/* The user's own place on it, or the nearest to that. `function` is null if there is no stack. */
struct source sources_caller(struct sources *sources, uint64_t stack);

void sources_free(struct sources *sources);

/* By its texts. */
enum owner source_owner(const struct source *source);
bool source_is_interpreter(const struct source *source);

/* The file name of the library that made a call, past the runtimes' own; or empty. */
const char *stack_library(const struct trace *trace, uint64_t stack);

/* For people: "main.c:12", or the label if there is no line. */
void out_source(struct out *out, const struct source *source);
