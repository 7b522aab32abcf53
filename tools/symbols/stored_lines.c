/* One framed object for each run of a module's frames. See docs/trace-format.md. */
#include "tools/symbols/stored_lines.h"

#include <fcntl.h>
#include <unistd.h>

#include "dump/base/draft.h"

#define LINES_FILE "lines.msgpack"
#define FRAMES_PER_OBJECT 64
#define FILE_LIMIT (512 * MIB)

static bool module_is_there(const char *module)
{
    int fd = module_open(module);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

/* A frame without a line is looked up again if it can be: its debug symbols may have come. */
static void read_object(const msgpack_object *map,
                        void (*keep)(const char *module, uint64_t offset, struct vector *sources))
{
    const char *module = text_keep_object(object_get(map, "module"));
    bool is_there = module_is_there(module);
    const msgpack_object *frames = object_get(map, "frames");
    struct vector sources = {0};
    for (size_t i = 0; i < object_length(frames); i++) {
        const msgpack_object *frame = object_item(frames, i);
        bool has_line = false;
        sources.size = 0;
        for (size_t at = 1; at + 3 <= object_length(frame); at += 3) {
            const char *function = text_keep_object(object_item(frame, at));
            struct source *source = VECTOR_ADD(sources, struct source);
            *source = (struct source){
                *function ? function : NULL, .file = text_keep_object(object_item(frame, at + 1)),
                .line = (uint32_t)object_as_number(object_item(frame, at + 2), 0)};
            has_line |= source->line > 0;
        }
        if (sources.size && (has_line || !is_there))
            keep(module, object_as_number(object_item(frame, 0), 0), &sources);
    }
    vector_free(&sources);
}

static void read_file(const struct trace *trace, struct vector *bytes)
{
    int fd = folder_open_file(&trace->folder, LINES_FILE, O_RDONLY);
    if (fd < 0)
        return;
    file_read_all(fd, bytes, FILE_LIMIT);
    close(fd);
}

void stored_lines_read(const struct trace *trace,
                       void (*keep)(const char *module, uint64_t offset, struct vector *sources))
{
    struct vector bytes = {0};
    struct parser parser = {0};
    read_file(trace, &bytes);
    for (size_t at = 0, size; at + FRAME_HEAD_SIZE <= bytes.size; at += size) {
        msgpack_object map;
        size = frame_size(bytes.data + at);
        if (!size || size > bytes.size - at || frame_read(&parser, bytes.data + at, size, &map))
            break;
        read_object(&map, keep);
    }
    parser_free(&parser);
    vector_free(&bytes);
}

static void pack_frame(struct builder *builder, uint64_t frame, struct frame_sources found)
{
    msgpack_pack_array(&builder->packer, 1 + 3 * found.count);
    msgpack_pack_uint64(&builder->packer, frame_offset(frame));
    for (const struct source *source = found.items; source < found.items + found.count; source++) {
        const char *function = source->is_named ? source->function : "";
        object_pack_text(builder, function, strlen(function));
        object_pack_text(builder, source->file, strlen(source->file));
        msgpack_pack_uint32(&builder->packer, source->line);
    }
}

/* Of a module that has changed, only what was stored before is known. */
static void pack_frames(struct vector *bytes, struct sources *sources, const struct pair *frames,
                        size_t count)
{
    const char *module = module_of(sources->trace, frames->key);
    bool is_there = module_is_there(module);
    uint64_t known[FRAMES_PER_OBJECT];
    size_t known_count = 0;
    for (size_t i = 0; i < count && module_frame_kind(module) == FRAME_NATIVE; i++)
        if (is_there || sources_know(sources, frames[i].key))
            known[known_count++] = frames[i].key;
    if (!known_count)
        return;
    struct builder builder;
    object_begin(&builder, bytes, "lines");
    object_put_text(&builder, "module", module);
    object_key(&builder, "frames");
    msgpack_pack_array(&builder.packer, known_count);
    for (size_t i = 0; i < known_count; i++)
        pack_frame(&builder, known[i], sources_of_frame(sources, known[i]));
    if (object_end(&builder))
        bytes->size = builder.start;
}

static int write_lines(const struct trace *trace)
{
    struct sources sources = {.trace = trace};
    struct vector list = {0};
    struct vector bytes = {0};
    struct vector former = {0};
    must(frames_list(&list, trace));
    const struct pair *frames = VECTOR_ITEMS(list, struct pair);
    size_t count = VECTOR_COUNT(list, struct pair);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < LESSER(count, first + FRAMES_PER_OBJECT) &&
               frame_module(frames[next].key) == frame_module(frames[first].key))
            next++;
        pack_frames(&bytes, &sources, frames + first, next - first);
    }
    read_file(trace, &former);
    struct draft draft;
    bool is_new = bytes.size &&
                  (bytes.size != former.size || memcmp(bytes.data, former.data, bytes.size) != 0);
    int error = is_new ? draft_open(&draft, &trace->folder, LINES_FILE) : 0;
    if (is_new && !error)
        error = draft_close(&draft, file_write(draft.fd, bytes.data, bytes.size), true);
    vector_free(&former);
    vector_free(&bytes);
    vector_free(&list);
    sources_free(&sources);
    return error;
}

void locate_frame(const struct trace *trace, uint64_t frame, struct frame_place *place)
{
    struct sources sources = {.trace = trace, .borrowed_names = place->names};
    struct frame_sources found = sources_of_frame(&sources, frame);
    const struct source *outermost = &found.items[found.count - 1];
    place->symbol = *place->symbol || !outermost->is_named ? place->symbol : outermost->function;
    place->file = outermost->file;
    place->line = outermost->line;
}

static int complete_csv(const struct trace *trace)
{
    return folder_file_size(&trace->folder, STACKS_FILE) < 0
               ? 0
               : results_write_stacks(trace, locate_frame);
}

/* Why a trace cannot be loaded has been said by whoever finished it. */
static void with_loaded(const struct trace *peeked, int (*work)(const struct trace *trace))
{
    if (peeked->process.level != LEVEL_STACKS || peeked->folder.owner != geteuid())
        return;
    OUT_STRING(ignored, 2);
    struct trace trace = *peeked;
    int error = trace_load(&trace, true, &ignored) || trace.is_running ? 0 : work(&trace);
    if (error && error != -EACCES && error != -EROFS)
        say("cannot keep the lines of source in %s: %s", peeked->folder.path, error_words(error));
    trace_free(&trace);
}

void stored_lines_write(const struct trace *peeked)
{
    with_loaded(peeked, write_lines);
}

void stored_lines_complete_csv(const struct trace *peeked)
{
    with_loaded(peeked, complete_csv);
}

void stored_lines_keep(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        stored_lines_write(&inputs->traces[i]);
        stored_lines_complete_csv(&inputs->traces[i]);
    }
}
