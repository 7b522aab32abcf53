/* The file is one framed object. See docs/trace-format.md. */
#include "tools/sample/host_samples.h"

#include <fcntl.h>
#include <unistd.h>

#include "tools/base/render.h"

#define NAME_WIDTH 60

static void pack_samples(struct builder *builder, const char *key, const struct vector *samples)
{
    object_key(builder, key);
    msgpack_pack_array(&builder->packer, VECTOR_COUNT(*samples, struct host_sample));
    VECTOR_EACH (const struct host_sample, sample, *samples) {
        const uint64_t numbers[] = {sample->time_ns, sample->weight_ns, sample->tid, sample->place};
        msgpack_pack_array(&builder->packer, COUNT_OF(numbers) + 1);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            msgpack_pack_uint64(&builder->packer, numbers[i]);
        object_pack_text(builder, &sample->state, 1);
    }
}

int host_samples_write(const struct host_samples *samples, const struct folder *folder)
{
    struct vector bytes = {0};
    struct builder builder;
    object_begin(&builder, &bytes, "host_samples");
    object_key(&builder, "places");
    msgpack_pack_array(&builder.packer, VECTOR_COUNT(samples->places, struct host_place));
    VECTOR_EACH (const struct host_place, place, samples->places) {
        const char *const texts[] = {place->file, place->function, place->callee};
        msgpack_pack_array(&builder.packer, COUNT_OF(texts) + 1);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            object_pack_text(&builder, texts[i], strlen(texts[i]));
        msgpack_pack_uint64(&builder.packer, place->line);
    }
    pack_samples(&builder, "samples", &samples->samples);
    pack_samples(&builder, "latest", &samples->latest);
    int error = object_end(&builder);
    if (!error)
        error =
            folder_replace_file(folder, HOST_SAMPLES_FILE, HOST_SAMPLES_FILE ".partial", &bytes);
    vector_free(&bytes);
    return error;
}

static void read_samples(struct vector *samples, const msgpack_object *list, size_t places,
                         uint64_t origin_ns, uint64_t offset_ns)
{
    for (size_t i = 0; i < object_length(list); i++) {
        const msgpack_object *item = object_item(list, i);
        uint64_t time_ns = object_as_number(object_item(item, 0), 0);
        uint64_t place = object_as_number(object_item(item, 3), UINT64_MAX);
        if (time_ns >= origin_ns && place < places)
            *VECTOR_ADD(*samples, struct host_sample) = (struct host_sample){
                time_ns - origin_ns + offset_ns, object_as_number(object_item(item, 1), 0),
                (uint32_t)object_as_number(object_item(item, 2), 0), (uint32_t)place,
                object_is(object_item(item, 4), "R") ? 'R' : 'S'};
    }
}

static void keep_recorded(struct vector *samples, const struct trace *trace, uint64_t offset_ns)
{
    const struct period *windows = VECTOR_ITEMS(trace->windows, struct period);
    size_t count = VECTOR_COUNT(trace->windows, struct period);
    size_t next = 0;
    size_t kept = 0;
    VECTOR_EACH (const struct host_sample, sample, *samples) {
        while (next < count && windows[next].end_ns + offset_ns <= sample->time_ns)
            next++;
        if (next < count && windows[next].start_ns + offset_ns <= sample->time_ns)
            VECTOR_ITEMS(*samples, struct host_sample)[kept++] = *sample;
    }
    samples->size = kept * sizeof(struct host_sample);
}

void host_samples_load(struct host_samples *samples, const struct trace *trace, uint64_t offset_ns)
{
    *samples = (struct host_samples){0};
    int fd = folder_open_file(&trace->folder, HOST_SAMPLES_FILE, O_RDONLY);
    if (fd < 0)
        return;
    struct vector bytes = {0};
    struct parser parser = {0};
    msgpack_object map;
    if (file_read_all(fd, &bytes, FRAME_HEAD_SIZE + OBJECT_MAX_SIZE) == 0 &&
        bytes.size >= FRAME_HEAD_SIZE && frame_size(bytes.data) == bytes.size &&
        frame_read(&parser, bytes.data, bytes.size, &map) == 0) {
        const msgpack_object *places = object_get(&map, "places");
        size_t count = object_length(places);
        for (size_t i = 0; i < count; i++) {
            const msgpack_object *item = object_item(places, i);
            *VECTOR_ADD(samples->places, struct host_place) = (struct host_place){
                text_keep_object(object_item(item, 0)), text_keep_object(object_item(item, 1)),
                text_keep_object(object_item(item, 2)),
                (uint32_t)object_as_number(object_item(item, 3), 0)};
        }
        uint64_t origin_ns = trace->process.origin.monotonic_ns;
        read_samples(&samples->samples, object_get(&map, "samples"), count, origin_ns, offset_ns);
        if (trace->was_paused)
            keep_recorded(&samples->samples, trace, offset_ns);
        read_samples(&samples->latest, object_get(&map, "latest"), count, origin_ns, offset_ns);
    }
    parser_free(&parser);
    vector_free(&bytes);
    close(fd);
}

void host_samples_free(struct host_samples *samples)
{
    vector_free(&samples->places);
    vector_free(&samples->samples);
    vector_free(&samples->latest);
}

uint64_t host_samples_vote(const struct host_samples *samples, struct set *votes, const void *key,
                           struct period time, uint32_t tid, uint32_t main_tid)
{
    const struct host_sample *all = VECTOR_ITEMS(samples->samples, struct host_sample);
    size_t count = VECTOR_COUNT(samples->samples, struct host_sample);
    size_t first = 0;
    for (size_t high = count; first < high;) {
        size_t middle = (first + high) / 2;
        if (all[middle].time_ns < time.start_ns)
            first = middle + 1;
        else
            high = middle;
    }
    bool has_own = false;
    size_t end = first;
    for (; end < count && all[end].time_ns < time.end_ns; end++)
        has_own |= all[end].tid == tid;
    uint64_t sum_ns = 0;
    for (size_t i = first; i < end; i++) {
        const struct host_sample *sample = &all[i];
        if (sample->tid != (has_own ? tid : main_tid))
            continue;
        struct vote wanted = {.key = key, host_sample_place(samples, sample), sample->state != 'R'};
        struct vote *vote =
            set_at(votes, &wanted, offsetof(struct vote, weight_ns), sizeof(wanted));
        vote->weight_ns += sample->weight_ns;
        sum_ns += sample->weight_ns;
    }
    return sum_ns;
}

struct verdict votes_decide(const struct set *votes, const void *key)
{
    struct map lines = {0};
    uint64_t all_ns = 0;
    SET_EACH (const struct vote, vote, *votes)
        if (vote->key == key) {
            *map_at(&lines, (uintptr_t)vote->place->file, vote->place->line) += vote->weight_ns;
            all_ns += vote->weight_ns;
        }
    struct verdict verdict = {0};
    uint64_t largest_ns = 0;
    SET_EACH (const struct vote, vote, *votes) {
        uint64_t line_ns = map_get(&lines, (uintptr_t)vote->place->file, vote->place->line);
        if (vote->key != key || !vote->place->line || !line_ns || line_ns < verdict.weight_ns ||
            (line_ns == verdict.weight_ns && vote->weight_ns <= largest_ns))
            continue;
        verdict =
            (struct verdict){*vote->place, vote->waits,
                             (unsigned)((uint128)line_ns * 100 / GREATER(all_ns, 1)), line_ns};
        largest_ns = vote->weight_ns;
    }
    map_free(&lines);
    return verdict;
}

void out_activity(struct out *out, const struct host_place *place, bool waits)
{
    if (strcmp(place->callee, "import") == 0) {
        out_text(out, "imports");
        return;
    }
    out_text(out, waits ? "waits" : "runs");
    out_text(out, !*place->callee ? "" : waits ? " in " : " ");
    out_name(out, place->callee, NAME_WIDTH);
}

void out_host_place(struct out *out, const struct host_place *place)
{
    out_name(out, basename(place->file), NAME_WIDTH);
    out_format(out, ":%lu", place->line);
}
