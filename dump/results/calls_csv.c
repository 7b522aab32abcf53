/* Writes one row for each call. This loop decides how long a process takes to exit. */
#include <errno.h>
#include <sys/mman.h>

#include "dump/results/results.h"

#define COLUMNS                                                                                    \
    "id,pid,tid,api,function,category,start_ns,end_ns,duration_ns,depth,status,device,stream,"     \
    "bytes,direction,kernel,grid,block,model"

/* More than all the numbers of a row, and one label. */
#define ROW_ROOM 1024

#define LABEL_BITS 10
#define MERGED_LABEL_BITS 16
#define LABEL_SIZE 104

/* ",pid,tid,api,function,category," ready to copy. */
struct label {
    const struct trace *trace;
    uint64_t key;
    uint32_t size; /* 0 if it does not fit */
    bool has_status;
    char text[LABEL_SIZE];
};

struct writing {
    struct out *out;
    unsigned label_bits;
    _Alignas(sizeof(struct label)) struct label labels[];
};

static void write_label(struct out *out, const struct row *row)
{
    const struct trace *trace = row->trace;
    struct trace_function function = trace_function(trace, row->call.function);
    out_format(out, ",%lu,%lu,", trace->process.pid, row->tid);
    out_csv(out, trace_text(trace, function.api));
    out_text(out, ",");
    out_csv(out, trace_text(trace, function.name));
    out_format(out, ",%s,", category_words[function.category]);
}

ALWAYS_INLINE const struct label *label_for(struct writing *writing, const struct row *row)
{
    uint64_t key = row->tid * FUNCTION_LIMIT + row->call.function;
    struct label *label =
        &writing->labels[slot_of(key ^ (uintptr_t)row->trace, writing->label_bits)];
    if (UNLIKELY(label->key != key || label->trace != row->trace)) {
        struct out text = {.data = label->text,
                           .capacity = LABEL_SIZE,
                           .fd = -1,
                           .is_terminal = writing->out->is_terminal};
        write_label(&text, row);
        label->trace = row->trace;
        label->key = key;
        label->size = text.error ? 0 : (uint32_t)text.size;
        label->has_status =
            !(trace_function(row->trace, row->call.function).flags & FLAG_NO_STATUS);
    }
    return label;
}

ALWAYS_INLINE char *put_extent(char *at, const struct call *call, enum field x, enum field y)
{
    if (!call_has(call, x))
        return at;
    at = put_number(at, call_get(call, x, 0));
    *at++ = 'x';
    at = put_number(at, call_get(call, y, 1));
    *at++ = 'x';
    return put_number(at, call_get(call, y + 1, 1));
}

ALWAYS_INLINE char *put_string(struct out *out, char *at, const struct row *row, enum field field)
{
    if (!call_has(&row->call, field))
        return at;
    out_advance(out, at);
    out_csv(out, trace_string(row->trace, call_get(&row->call, field, 0)));
    return out_reserve(out, ROW_ROOM);
}

static char *put_details(struct out *out, char *at, const struct row *row, bool has_status)
{
    const struct call *call = &row->call;
    at = put_comma(put_number(at, call_get(call, FIELD_DEPTH, 0)));
    if (has_status && !call_is(call, FLAG_NO_STATUS))
        at = put_signed(at, zigzag_decode(call_get(call, FIELD_STATUS, 0)));
    at = put_field(put_comma(at), call, FIELD_DEVICE);
    at = put_field(at, call, FIELD_STREAM);
    at = put_field(at, call, FIELD_BYTES);
    uint64_t direction = call_get(call, FIELD_DIRECTION, DIRECTION_NONE);
    if (direction != DIRECTION_NONE && direction < DIRECTION_COUNT)
        at = mempcpy(at, direction_words[direction], sizeof("h2d") - 1);
    at = put_comma(at);
    at = put_string(out, at, row, FIELD_KERNEL);
    at = put_extent(put_comma(at), call, FIELD_GRID_X, FIELD_GRID_Y);
    at = put_extent(put_comma(at), call, FIELD_BLOCK_X, FIELD_BLOCK_Y);
    return put_string(out, put_comma(at), row, FIELD_MODEL);
}

ALWAYS_INLINE char *put_row(struct writing *writing, uint64_t id, const struct row *row)
{
    static const char no_details[] = "0,0,,,,,,,,";
    struct out *out = writing->out;
    char *at = put_number(out_reserve(out, ROW_ROOM), id);
    const struct label *label = label_for(writing, row);
    if (LIKELY(label->size)) {
        memcpy(at, label->text, LABEL_SIZE);
        at += label->size;
    } else {
        out_advance(out, at);
        write_label(out, row);
        at = out_reserve(out, ROW_ROOM);
    }
    at = put_comma(put_number(at, row->start_ns));
    if (LIKELY(!call_is(&row->call, FLAG_UNFINISHED)))
        at = put_number(put_comma(put_number(at, row_end_ns(row))), row->duration_ns);
    else
        at = put_comma(at);
    at = put_comma(at);
    if (!call_is_plain(&row->call) || !label->has_status)
        return put_details(out, at, row, label->has_status);
    return mempcpy(at, no_details, sizeof(no_details) - 1);
}

int calls_write_csv(struct out *out, const struct selection *selection)
{
    size_t count = selection->count;
    unsigned label_bits = count > 16 ? MERGED_LABEL_BITS : LABEL_BITS;
    size_t size = sizeof(struct writing) + (sizeof(struct label) << label_bits);
    struct writing *writing = pages_map(size);
    if (!writing)
        return -ENOMEM;
    if (label_bits > LABEL_BITS)
        madvise(writing, size, MADV_HUGEPAGE);
    writing->label_bits = label_bits;
    writing->out = out;
    bool has_stacks = false;
    bool has_ranks = false;
    for (size_t i = 0; i < count; i++) {
        has_stacks |= trace_keeps_stacks(&selection->traces[i]);
        has_ranks |= count > 1 && selection->traces[i].process.rank != NOT_KNOWN;
    }
    out_format(out, COLUMNS "%s%s%s\n", has_stacks ? ",stack" : "", has_ranks ? ",rank" : "",
               count > 1 ? ",trace" : "");

    struct rows rows;
    struct trace_set set = selection_traces(selection);
    rows_open(&rows, &set, RECORD_KIND_CALL);
    struct stored_row stored;
    struct row unpacked;
    const struct row *row = &unpacked;
    for (uint64_t id = 1; selection_goes_on(selection, out, id) && rows_next(&rows, &stored);
         id++) {
        row_unpack(&unpacked, &stored);
        if (UNLIKELY(row->start_ns > selection->to_ns))
            break;
        if (UNLIKELY(!selection_admits_row(selection, row)))
            continue;
        char *at = put_row(writing, id, row);
        if (has_stacks)
            at = put_field(put_comma(at), &row->call, FIELD_STACK) - 1;
        if (has_ranks)
            at = put_comma(at);
        if (has_ranks && row->trace->process.rank != NOT_KNOWN)
            at = put_number(at, row->trace->process.rank);
        if (count > 1) {
            out_advance(out, put_comma(at));
            out_csv(out, row->trace->name);
            at = out_reserve(out, 1);
        }
        *at = '\n';
        out_advance(out, at + 1);
    }
    pages_unmap(writing, size);
    return rows_close(&rows);
}
