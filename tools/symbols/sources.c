/* Turns frames into sources, each frame once. */
#include "tools/symbols/sources.h"

#include <search.h>
#include <stdlib.h>

#include "tools/command.h"
#include "tools/render.h"
#include "tools/symbols/lines.h"

#define NAME_WIDTH 60

struct known_frame {
    uint64_t frame;
    size_t size;
    struct source sources[];
};

static int by_text(const void *one, const void *other)
{
    return strcmp(one, other);
}

const char *text_keep(const char *text)
{
    static void *texts;
    char valid[NAME_MAX_LENGTH + 1];
    utf8_repair(valid, text, strnlen(text, NAME_MAX_LENGTH));
    char **node = must_have(tsearch(valid, &texts, by_text));
    if (*node == valid)
        *node = must_have(strdup(valid));
    return *node;
}

static void complete(struct source *source, const char *symbol, const char *path, uint64_t offset)
{
    source->module = text_keep(path);
    source->is_named = source->function || *symbol;
    if (source->function)
        return;
    OUT_STRING(address, NAME_MAX_LENGTH);
    out_format(&address, "%s%s0x%lx", basename(path), *path ? "+" : "", offset);
    source->function = text_keep(*symbol ? symbol : out_string(&address));
}

static struct known_frame *look_up(struct sources *sources, uint64_t frame)
{
    if (!sources->names.text.size)
        must(frame_names_load(&sources->names, sources->trace));
    const char *module = module_of(sources->trace, frame);
    struct vector found = {0};
    lines_find(module, frame_offset(frame), &found);
    if (!found.size)
        must(vector_append(&found, &(struct source){.file = text_keep("")}, sizeof(struct source)));
    VECTOR_EACH (struct source, source, found)
        complete(source, frame_name(&sources->names, frame), module_path(module),
                 frame_offset(frame));

    struct known_frame *known = must_have(malloc(sizeof(*known) + found.size));
    *known = (struct known_frame){frame, found.size};
    memcpy(known->sources, found.data, found.size);
    vector_free(&found);
    return known;
}

static int by_frame(const void *one, const void *other)
{
    const struct known_frame *a = one;
    const struct known_frame *b = other;
    return (a->frame > b->frame) - (a->frame < b->frame);
}

const struct vector *sources_of_stack(struct sources *sources, uint64_t stack)
{
    uint64_t frames[STACK_DEPTH];
    size_t count = stack_read(sources->trace, stack, frames);
    sources->stack.size = 0;
    for (size_t i = 0; i < count; i++) {
        struct known_frame wanted = {.frame = frames[i]};
        struct known_frame **node = must_have(tsearch(&wanted, &sources->frames, by_frame));
        if (*node == &wanted)
            *node = look_up(sources, frames[i]);
        must(vector_append(&sources->stack, (*node)->sources, (*node)->size));
    }
    return &sources->stack;
}

void sources_free(struct sources *sources)
{
    tdestroy(sources->frames, free);
    frame_names_free(&sources->names);
    vector_free(&sources->stack);
}

void out_source(struct out *out, const struct source *source)
{
    out_name(out, source->line ? basename(source->file) : source->function, NAME_WIDTH);
    if (source->line)
        out_format(out, ":%u", source->line);
}
