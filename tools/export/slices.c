/* Gives slices their names and arguments. */
#include "tools/export/slices.h"

#define NEVER_RETURNED " (never returned)"

const char *const key_words[KEY_COUNT] = {
    [KEY_ID] = "id",           [KEY_STATUS] = "status",   [KEY_DEVICE] = "device",
    [KEY_STREAM] = "stream",   [KEY_BYTES] = "bytes",     [KEY_DIRECTION] = "direction",
    [KEY_RATE] = "GB/s",       [KEY_KERNEL] = "kernel",   [KEY_GRID] = "grid",
    [KEY_BLOCK] = "block",     [KEY_NOTE] = "note",       [KEY_MODEL] = "model",
    [KEY_PHASE] = "phase",     [KEY_DOMAIN] = "domain",   [KEY_STEP] = "step",
    [KEY_CALLS] = "calls",     [KEY_TYPE] = "type",       [KEY_INPUTS] = "inputs",
    [KEY_OUTPUTS] = "outputs", [KEY_OMITTED] = "omitted", [KEY_LINE] = "line",
};

ALWAYS_INLINE void add_field(struct slice *slice, enum key key, const struct call *call,
                             enum field field)
{
    if (call_has(call, field))
        slice_add(slice, key, FORM_UNSIGNED)->number = call_get(call, field, 0);
}

ALWAYS_INLINE void add_extent(struct slice *slice, enum key key, const struct call *call,
                              enum field x)
{
    if (!call_has(call, x))
        return;
    uint64_t *extent = slice_add(slice, key, FORM_EXTENT)->extent;
    extent[0] = call_get(call, x, 0);
    extent[1] = call_get(call, x + 1, 1);
    extent[2] = call_get(call, x + 2, 1);
}

static void add_work(struct slice *slice, const struct call *call)
{
    add_field(slice, KEY_BYTES, call, FIELD_BYTES);
    uint64_t direction = call_get(call, FIELD_DIRECTION, DIRECTION_NONE);
    if (direction != DIRECTION_NONE && direction < DIRECTION_COUNT)
        slice_add(slice, KEY_DIRECTION, FORM_TEXT)->text =
            (struct text){direction, direction_words[direction]};
    add_extent(slice, KEY_GRID, call, FIELD_GRID_X);
    add_extent(slice, KEY_BLOCK, call, FIELD_BLOCK_X);
}

static struct text kernel_of(const struct row *row)
{
    return string_text(row->trace, call_get(&row->call, FIELD_KERNEL, 0));
}

ALWAYS_INLINE void add_model(struct slice *slice, const struct row *row)
{
    if (call_has(&row->call, FIELD_MODEL))
        slice_add(slice, KEY_MODEL, FORM_TEXT)->text =
            string_text(row->trace, call_get(&row->call, FIELD_MODEL, 0));
}

/* Returns the function's flags. */
ALWAYS_INLINE uint32_t start_slice(struct slice *slice, const struct row *row, uint64_t id)
{
    struct trace_function function = trace_function(row->trace, row->call.function);
    slice->name =
        (struct text){TEXT_FUNCTIONS + row->call.function, trace_text(row->trace, function.name)};
    slice->category = function.category;
    slice->argument_count = 0;
    if (LIKELY(id))
        slice_add(slice, KEY_ID, FORM_UNSIGNED)->number = id;
    return function.flags;
}

static COLD void mark_unfinished(struct slice *slice, const struct call *call)
{
    static char name[NAME_MAX_LENGTH + sizeof(NEVER_RETURNED)];
    memcpy(stpcpy(name, slice->name.text), NEVER_RETURNED, sizeof(NEVER_RETURNED));
    slice->name = (struct text){TEXT_UNFINISHED_FUNCTIONS + call->function, name};
    slice_add(slice, KEY_NOTE, FORM_TEXT)->text =
        call_is(call, FLAG_ABANDONED)
            ? (struct text){TEXT_ABANDONED, "its thread went on without it"}
            : (struct text){TEXT_UNFINISHED, "still running when the trace ended"};
}

void slice_describe_call(struct slice *slice, const struct row *row, uint64_t id)
{
    const struct call *call = &row->call;
    uint64_t flags = start_slice(slice, row, id) | call_get(call, FIELD_FLAGS, 0);
    if (!(flags & (FLAG_NO_STATUS | FLAG_UNFINISHED)))
        slice_add(slice, KEY_STATUS, FORM_SIGNED)->signed_number =
            zigzag_decode(call_get(call, FIELD_STATUS, 0));
    if (call_is_plain(call))
        return;
    add_field(slice, KEY_DEVICE, call, FIELD_DEVICE);
    add_field(slice, KEY_STREAM, call, FIELD_STREAM);
    struct text kernel = kernel_of(row);
    if (*kernel.text)
        slice_add(slice, KEY_KERNEL, FORM_TEXT)->text = kernel;
    add_work(slice, call);
    add_model(slice, row);
    if (flags & FLAG_UNFINISHED)
        mark_unfinished(slice, call);
    else if (flags & FLAG_FAILED)
        slice_add(slice, KEY_NOTE, FORM_TEXT)->text = (struct text){TEXT_FAILED, "failed"};
}

void slice_describe_execution(struct slice *slice, const struct row *row, uint64_t id,
                              enum category category)
{
    start_slice(slice, row, id);
    slice->category = category;
    struct text kernel = kernel_of(row);
    if (*kernel.text)
        slice->name = kernel;
    add_work(slice, &row->call);
    add_model(slice, row);
    uint64_t duration_ns = slice->end_ns - slice->start_ns;
    if (slice->category != CATEGORY_MEMCPY || !duration_ns || !call_has(&row->call, FIELD_BYTES))
        return;
    uint128 rate = (uint128)call_get(&row->call, FIELD_BYTES, 0) * MILLION / duration_ns;
    slice_add(slice, KEY_RATE, FORM_MILLIONTHS)->signed_number = (int64_t)LESSER(rate, INT64_MAX);
}
