/* What each kind of object holds. */
#include "dump/format/format.h"

#include <errno.h>

#define NAMES_PER_OBJECT 1024

static const char *const chunk_kinds[RECORD_KIND_COUNT + 1] = {"chunk", "span_chunk",
                                                               "annotation_chunk"};
static const char *const ring_kinds[RECORD_KIND_COUNT + 1] = {"ring", "span_ring",
                                                              "annotation_ring"};

int format_chunk_record_kind(const msgpack_object *map)
{
    return object_word(object_get(map, "kind"), chunk_kinds, -1);
}

int format_ring_record_kind(const msgpack_object *map)
{
    return object_word(object_get(map, "kind"), ring_kinds, -1);
}

static void put_if_known(struct builder *builder, const char *key, uint64_t value)
{
    if (value != NOT_KNOWN)
        object_put_number(builder, key, value);
}

int format_write_process(struct vector *bytes, const struct process *process)
{
    struct builder builder;
    object_begin(&builder, bytes, "process");
    object_put_number(&builder, "version", FORMAT_VERSION);
    object_put_text(&builder, "release", ACCELTAP_VERSION);
    object_put_number(&builder, "id", process->id);
    object_put_text(&builder, "run", process->run);
    object_put_text(&builder, "program", process->program);
    object_put_text(&builder, "host", process->host);
    object_put_number(&builder, "pid", process->pid);
    put_if_known(&builder, "rank", process->rank);
    if (process->ranks)
        object_put_number(&builder, "ranks", process->ranks);
    object_put_number(&builder, "starter", process->starter);
    object_put_text(&builder, "level", level_words[process->level]);
    object_put_flag(&builder, "csv", process->csv != CSV_OFF);
    if (process->csv == CSV_ON)
        object_put_flag(&builder, "csv_forced", true);
    object_put_flag(&builder, "device_time", process->device_time);
    if (*process->step_mark)
        object_put_text(&builder, "step_mark", process->step_mark);
    object_put_number(&builder, "max_size", process->max_size);
    object_put_text(&builder, "keep", keep_words[process->keep]);
    object_put_flag(&builder, "live_is_elsewhere", process->live_is_elsewhere);
    put_if_known(&builder, "cores", process->cores);
    if (process->has_facts)
        object_put_flag(&builder, "has_facts", true);
    object_put_number(&builder, "floor_ticks", process->floor_ticks);
    object_put_clock(&builder, process->origin);
    return object_end(&builder);
}

void format_read_process(const msgpack_object *map, struct process *process)
{
    process->version = object_number(map, "version", FORMAT_VERSION);
    process->id = object_number(map, "id", 0);
    object_copy_text(object_get(map, "run"), process->run, sizeof(process->run));
    object_copy_text(object_get(map, "program"), process->program, sizeof(process->program));
    object_copy_text(object_get(map, "host"), process->host, sizeof(process->host));
    process->pid = object_number(map, "pid", 0);
    process->ranks = object_number(map, "ranks", 0);
    process->starter = object_number(map, "starter", 0);
    process->rank = object_number(map, "rank", NOT_KNOWN);
    process->level = (enum level)object_word(object_get(map, "level"), level_words, LEVEL_CALLS);
    process->csv = !object_flag(map, "csv", true)          ? CSV_OFF
                   : object_flag(map, "csv_forced", false) ? CSV_ON
                                                           : CSV_AUTO;
    process->device_time = object_flag(map, "device_time", false);
    object_copy_text(object_get(map, "step_mark"), process->step_mark, sizeof(process->step_mark));
    process->max_size = object_number(map, "max_size", 0);
    process->keep = (enum keep)object_word(object_get(map, "keep"), keep_words, KEEP_FIRST);
    process->live_is_elsewhere = object_flag(map, "live_is_elsewhere", false);
    uint64_t cores = object_number(map, "cores", 0);
    process->cores = cores ? cores : NOT_KNOWN;
    process->has_facts = object_flag(map, "has_facts", false);
    process->floor_ticks = object_number(map, "floor_ticks", 0);
    process->origin = object_clock(map);
}

static void pack_name(struct builder *builder, const struct name *name)
{
    const char *space = name->kind == NAME_FUNCTION ? strchr(name->text, ' ') : NULL;
    const char *text = space ? space + 1 : name->text;
    const char *newline = space ? strchr(text, '\n') : NULL;
    bool lacks_status = name->category & NAME_WITHOUT_STATUS;
    size_t count = !space ? 2 : newline ? 8 : name->role_plus_one ? 7 : 4U + lacks_status;
    msgpack_pack_array(&builder->packer, count);
    msgpack_pack_uint32(&builder->packer, name->id);
    object_pack_text(builder, text, newline ? (size_t)(newline - text) : strlen(text));
    if (!space)
        return;
    const char *category = category_words[(name->category & ~NAME_WITHOUT_STATUS) % CATEGORY_COUNT];
    object_pack_text(builder, name->text, (size_t)(space - name->text));
    object_pack_text(builder, category, strlen(category));
    if (count > 4)
        msgpack_pack_uint32(&builder->packer, lacks_status ? FLAG_NO_STATUS : 0);
    if (count > 5) {
        if (name->role_plus_one)
            msgpack_pack_uint32(&builder->packer, name->role_plus_one - 1U);
        else
            msgpack_pack_nil(&builder->packer);
        msgpack_pack_uint32(&builder->packer, name->traits | (unsigned)name->high_traits << 6);
    }
    if (newline)
        object_pack_text(builder, newline + 1, strlen(newline + 1));
}

static void put_names(struct builder *builder, const char *key, enum name_kind kind,
                      struct name_list batch)
{
    size_t count = 0;
    struct name_list rest = batch;
    for (const struct name *name; (name = name_list_next(&rest));)
        count += name->kind == kind;
    if (!count)
        return;
    object_key(builder, key);
    msgpack_pack_array(&builder->packer, count);
    for (const struct name *name; (name = name_list_next(&batch));)
        if (name->kind == kind)
            pack_name(builder, name);
}

int format_write_names(struct vector *bytes, struct name_list names)
{
    for (;;) {
        struct name_list batch = names;
        for (int i = 0; i < NAMES_PER_OBJECT && name_list_next(&names);)
            i++;
        batch.size -= names.size;
        if (!batch.size)
            return 0;
        struct builder builder;
        object_begin(&builder, bytes, "names");
        put_names(&builder, "functions", NAME_FUNCTION, batch);
        put_names(&builder, "strings", NAME_STRING, batch);
        put_names(&builder, "unseen", NAME_UNSEEN, batch);
        put_names(&builder, "devices", NAME_DEVICE, batch);
        put_names(&builder, "modules", NAME_MODULE, batch);
        put_names(&builder, "stacks", NAME_STACK, batch);
        put_names(&builder, "labels", NAME_LABEL, batch);
        put_names(&builder, "lists", NAME_LIST, batch);
        put_names(&builder, "timing", NAME_TIMING, batch);
        int error = object_end(&builder);
        if (error)
            return error;
    }
}

int format_write_chunk(struct vector *bytes, struct chunk *chunk, struct records records,
                       struct clock_pair clock)
{
    struct builder builder;
    object_begin(&builder, bytes, chunk_kinds[chunk->record_kind]);
    struct packed packed = object_put_records(&builder, "records", records);
    chunk->calls = packed.calls;
    chunk->earliest = packed.earliest;
    object_put_number(&builder, "ring", chunk->ring);
    object_put_number(&builder, "sequence", chunk->sequence);
    object_put_number(&builder, "calls", chunk->calls);
    object_put_number(&builder, "earliest", chunk->earliest);
    if (!chunk->has_rows)
        object_put_flag(&builder, "rows", false);
    object_put_clock(&builder, clock);
    int error = object_end(&builder);
    if (!packed.calls)
        bytes->size = builder.start;
    return error;
}

static int check_position(uint64_t ring, uint64_t position)
{
    return ring < RING_LIMIT && !(position >> SEQUENCE_BITS) ? 0 : -EOVERFLOW;
}

int format_read_chunk(const msgpack_object *map, struct chunk *chunk)
{
    *chunk = (struct chunk){
        .ring = object_number(map, "ring", 0),
        .sequence = object_number(map, "sequence", 0),
        .calls = object_number(map, "calls", 0),
        .earliest = object_number(map, "earliest", 0),
        .has_rows = object_flag(map, "rows", true),
        .record_kind = (enum record_kind)GREATER(format_chunk_record_kind(map), 0),
    };
    return chunk->calls > RING_WORDS ? -EOVERFLOW : check_position(chunk->ring, chunk->sequence);
}

static void put_cells(struct builder *builder, const struct tally_cells *cells)
{
    object_key(builder, "cells");
    msgpack_pack_array(&builder->packer, cells->last);
    for (size_t i = 1; i <= cells->last; i++) {
        const struct tally_cell *cell = &cells->cell[i];
        size_t words = CELL_WORDS;
        while (words && !cell->words[words - 1])
            words--;
        msgpack_pack_array(&builder->packer, 2 + words);
        msgpack_pack_uint32(&builder->packer, cell_function(cell));
        msgpack_pack_uint32(&builder->packer, cell_part(cell));
        for (size_t word = 0; word < words; word++)
            msgpack_pack_uint64(&builder->packer, cell->words[word]);
    }
}

int format_write_ring(struct vector *bytes, uint64_t ring, const struct snapshot *snapshot)
{
    struct builder builder;
    object_begin(&builder, bytes, ring_kinds[snapshot->record_kind]);
    object_put_number(&builder, "ring", ring);
    object_put_number(&builder, "position", snapshot->position);
    object_put_number(&builder, "tid", snapshot->tid);
    object_put_number(&builder, "threads", snapshot->threads);
    object_put_number(&builder, "own_ticks", snapshot->own_ticks);
    object_put_clock(&builder, snapshot->clock);
    put_cells(&builder, snapshot->totals.cells);
    if (snapshot->open.count)
        object_put_records(&builder, "open", snapshot->open);
    if (snapshot->record_kind == RECORD_KIND_SPAN)
        object_put_number(&builder, "asked", snapshot->spans_asked);
    else
        object_put_records(&builder, "recent", snapshot->recent);
    return object_end(&builder);
}

int format_read_ring(const msgpack_object *map, struct ring_summary *summary)
{
    *summary = (struct ring_summary){
        .ring = object_number(map, "ring", 0),
        .position = object_number(map, "position", 0),
        .tid = object_number(map, "tid", 0),
        .threads = object_number(map, "threads", 1),
        .own_ticks = object_number(map, "own_ticks", 0),
        .record_kind = (enum record_kind)GREATER(format_ring_record_kind(map), 0),
        .spans_asked = object_number(map, "asked", 0),
    };
    return check_position(summary->ring, summary->position);
}

struct ring_sums format_read_cells(const msgpack_object *map, struct tally *into)
{
    struct ring_sums sums = {0};
    const msgpack_object *cells = object_get(map, "cells");
    for (size_t i = 0; i < object_length(cells); i++) {
        const msgpack_object *cell = object_item(cells, i);
        uint64_t numbers[2 + CELL_WORDS];
        for (size_t n = 0; n < COUNT_OF(numbers); n++)
            numbers[n] = object_as_number(object_item(cell, n), 0);
        tally_merge(into, numbers[0], numbers[1], numbers + 2);
        if (numbers[1] != 0)
            continue;
        sums.ticks += numbers[2 + SUM_TICKS] - numbers[2 + SUM_NESTED];
        sums.counted_only += numbers[2 + SUM_COUNTED_ONLY];
    }
    return sums;
}

int format_write_counts(struct vector *bytes, uint64_t contexts)
{
    struct builder builder;
    object_begin(&builder, bytes, "counts");
    object_put_number(&builder, "contexts", contexts);
    return object_end(&builder);
}

int format_write_end(struct vector *bytes, const struct ending *ending, struct clock_pair clock)
{
    struct builder builder;
    object_begin(&builder, bytes, "end");
    object_put_flag(&builder, "clean", ending->clean);
    put_if_known(&builder, "status", ending->status);
    put_if_known(&builder, "signal", ending->signal);
    put_if_known(&builder, "wall_ns", ending->wall_ns);
    object_put_clock(&builder, clock);
    return object_end(&builder);
}

/* A later end adds to an earlier one: `recover` may know how a process died while it exited. */
void format_read_end(const msgpack_object *map, struct ending *ending)
{
    ending->clean |= object_flag(map, "clean", false);
    ending->status = object_number(map, "status", ending->status);
    ending->signal = object_number(map, "signal", ending->signal);
    ending->wall_ns = object_number(map, "wall_ns", ending->wall_ns);
    ending->clean &= ending->signal == NOT_KNOWN;
}
