/* Turns frames into sources, each frame once however many traces lead through it. */
#include "tools/symbols/sources.h"

#include "tools/base/containers.h"
#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/symbols/lines.h"
#include <pthread.h>

#define NAME_WIDTH 60

struct known_frame {
    const char *module;
    uint64_t offset;
    size_t size;
    struct source sources[];
};

static void complete(struct source *source, const char *symbol, const char *path, uint64_t offset)
{
    source->module = text_keep(path);
    source->is_named = source->function || *symbol;
    if (!source->function) {
        OUT_STRING(address, NAME_MAX_LENGTH);
        out_format(&address, "%s%s0x%lx", basename(path), *path ? "+" : "", offset);
        source->function = text_keep(*symbol ? symbol : out_string(&address));
    }
    source->label = source->function;
    source->owner = source_owner(source);
}

/* Only one thread at a time may be here, or in lines.c. */
static const struct known_frame *look_up(struct sources *sources, uint64_t frame)
{
    static struct set frames;
    static struct vector found;
    const char *module = module_of(sources->trace, frame);
    const struct known_frame key = {text_keep(module), frame_offset(frame), 0};
    size_t key_size = offsetof(struct known_frame, size);
    struct known_frame *known = set_find(&frames, &key, key_size);
    if (known)
        return known;

    if (!sources->names.text.size)
        must(frame_names_load(&sources->names, sources->trace));
    found.size = 0;
    if (module_frame_kind(module) == FRAME_NATIVE)
        lines_find(key.module, key.offset, &found);
    else
        *VECTOR_ADD(found, struct source) =
            (struct source){.file = text_keep(module_path(module)), .line = (uint32_t)key.offset};
    if (!found.size)
        must(vector_append(&found, &(struct source){.file = text_keep("")}, sizeof(struct source)));
    VECTOR_EACH (struct source, source, found)
        complete(source, frame_name(&sources->names, frame), module_path(module), key.offset);
    known = set_at(&frames, &key, key_size, sizeof(key) + found.size);
    known->size = found.size;
    memcpy(known->sources, found.data, found.size);
    return known;
}

const struct vector *sources_of_stack(struct sources *sources, uint64_t stack)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint64_t frames[STACK_DEPTH];
    size_t count = stack_read(sources->trace, stack, frames);
    sources->stack.size = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t *place = map_at(&sources->frames, 1, frames[i]);
        must(sources->frames.error);
        if (!*place) {
            pthread_mutex_lock(&lock);
            *place = (uintptr_t)look_up(sources, frames[i]);
            pthread_mutex_unlock(&lock);
        }
        const struct known_frame *known = (const void *)*place;
        must(vector_append(&sources->stack, known->sources, known->size));
    }
    return &sources->stack;
}

void sources_free(struct sources *sources)
{
    map_free(&sources->frames);
    frame_names_free(&sources->names);
    vector_free(&sources->stack);
}

void out_source(struct out *out, const struct source *source)
{
    if (source->line) {
        out_name(out, basename(source->file), NAME_WIDTH);
        out_format(out, ":%u", source->line);
    } else {
        out_symbol(out, source->label, NAME_WIDTH);
    }
}
