/* Turns frames into sources, each frame once however many traces lead through it. */
#include "tools/symbols/sources.h"

#include "tools/base/containers.h"
#include "tools/base/messages.h"
#include "tools/base/render.h"
#include "tools/symbols/lines.h"
#include "tools/symbols/stored_lines.h"
#include <pthread.h>

#define NAME_WIDTH 60

struct known_frame {
    const char *module;
    uint64_t offset;
    size_t size;
    struct source sources[];
};

/* Only one thread at a time may use these, or be in lines.c. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct set known_frames;

#define KEY_SIZE offsetof(struct known_frame, size)

static void complete(struct source *source, const char *path, uint64_t offset)
{
    source->module = text_keep(path);
    source->is_named = source->function;
    if (!source->function) {
        OUT_STRING(address, NAME_MAX_LENGTH);
        out_format(&address, "%s%s0x%lx", basename(path), *path ? "+" : "", offset);
        source->function = text_keep(out_string(&address));
    }
    source->label = source->function;
    source->owner = source_owner(source);
}

static void keep(const char *module, uint64_t offset, struct vector *found)
{
    const struct known_frame key = {module, offset, 0};
    if (set_find(&known_frames, &key, KEY_SIZE))
        return;
    VECTOR_EACH (struct source, source, *found)
        complete(source, module_path(module), offset);
    struct known_frame *known = set_at(&known_frames, &key, KEY_SIZE, sizeof(key) + found->size);
    known->size = found->size;
    memcpy(known->sources, found->data, found->size);
}

static void find_native(struct sources *sources, uint64_t frame, const char *module,
                        struct vector *found)
{
    if (!sources->borrowed_names && !sources->names.text.size)
        must(frame_names_load(&sources->names, sources->trace));
    const char *symbol =
        frame_name(sources->borrowed_names ? sources->borrowed_names : &sources->names, frame);
    lines_find(module, frame_offset(frame), found);
    if (!found->size)
        *VECTOR_ADD(*found, struct source) = (struct source){.file = text_keep("")};
    VECTOR_EACH (struct source, source, *found)
        source->function = source->function || !*symbol ? source->function : text_keep(symbol);
}

/* A module's text holds its identity, so what one trace has stored is true of all. */
static const struct known_frame *find_known(const struct trace *trace, struct known_frame key)
{
    static struct map read_traces;
    if (module_frame_kind(key.module) == FRAME_NATIVE && !set_find(&known_frames, &key, KEY_SIZE) &&
        !(*map_at(&read_traces, trace->folder.inode | (uint64_t)1 << 63, trace->process.id))++)
        stored_lines_read(trace, keep);
    return set_find(&known_frames, &key, KEY_SIZE);
}

static struct known_frame key_of(const struct sources *sources, uint64_t frame)
{
    return (struct known_frame){text_keep(module_of(sources->trace, frame)), frame_offset(frame),
                                0};
}

bool sources_know(struct sources *sources, uint64_t frame)
{
    pthread_mutex_lock(&lock);
    bool is_known = find_known(sources->trace, key_of(sources, frame));
    pthread_mutex_unlock(&lock);
    return is_known;
}

static const struct known_frame *look_up(struct sources *sources, uint64_t frame)
{
    static struct vector found;
    const struct known_frame key = key_of(sources, frame);
    pthread_mutex_lock(&lock);
    const struct known_frame *known = find_known(sources->trace, key);
    if (!known) {
        OUT_STRING(function, NAME_MAX_LENGTH + 1);
        found.size = 0;
        if (module_frame_kind(key.module) == FRAME_NATIVE)
            find_native(sources, frame, key.module, &found);
        else
            *VECTOR_ADD(found, struct source) =
                (struct source){text_keep(script_function(&function, key.module)),
                                .file = text_keep(module_path(key.module)),
                                .line = (uint32_t)key.offset, .is_script = true};
        keep(key.module, key.offset, &found);
        known = set_find(&known_frames, &key, KEY_SIZE);
    }
    pthread_mutex_unlock(&lock);
    return known;
}

struct frame_sources sources_of_frame(struct sources *sources, uint64_t frame)
{
    const struct known_frame *known = look_up(sources, frame);
    return (struct frame_sources){known->sources, known->size / sizeof(struct source)};
}

const struct vector *sources_of_stack(struct sources *sources, uint64_t stack)
{
    uint64_t frames[STACK_DEPTH];
    size_t count = stack_read(sources->trace, stack, frames);
    sources->stack.size = 0;
    for (size_t i = 0; i < count; i++) {
        if (sources->trace->process.level != LEVEL_STACKS &&
            module_frame_kind(module_of(sources->trace, frames[i])) == FRAME_NATIVE)
            continue;
        uint64_t *place = map_at(&sources->frames, 1, frames[i]);
        must(sources->frames.error);
        if (!*place)
            *place = (uintptr_t)look_up(sources, frames[i]);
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
