/* The objects that say when recording was on, and for what. */
#include "dump/format/format.h"

int format_write_windows(struct vector *bytes, const struct switches *switches, uint64_t origin_ns)
{
    const struct period *windows = switches->windows;
    size_t count = LESSER(switches->window_count, WINDOW_LIMIT);
    if (count == 1 && windows->start_ns <= origin_ns && !windows->end_ns)
        return 0;
    struct builder builder;
    object_begin(&builder, bytes, "windows");
    object_key(&builder, "windows");
    msgpack_pack_array(&builder.packer, count);
    for (const struct period *window = windows; window < windows + count; window++) {
        msgpack_pack_array(&builder.packer, window->end_ns ? 3 : 1);
        msgpack_pack_uint64(&builder.packer,
                            window->start_ns - LESSER(origin_ns, window->start_ns));
        if (!window->end_ns)
            continue;
        msgpack_pack_uint64(&builder.packer, window->end_ns - LESSER(origin_ns, window->end_ns));
        msgpack_pack_uint64(&builder.packer, window->on_ns);
    }
    return object_end(&builder);
}

int format_read_windows(const msgpack_object *map, struct vector *windows)
{
    const msgpack_object *list = object_get(map, "windows");
    int error = 0;
    windows->size = 0;
    for (size_t i = 0; i < LESSER(object_length(list), WINDOW_LIMIT) && !error; i++) {
        const msgpack_object *item = object_item(list, i);
        struct period window = {object_as_number(object_item(item, 0), 0),
                                object_as_number(object_item(item, 1), UINT64_MAX),
                                object_as_number(object_item(item, 2), UINT64_MAX)};
        error = vector_append(windows, &window, sizeof(window));
    }
    return error;
}

int format_write_filter(struct vector *bytes, const struct switches *switches)
{
    if (!switches->narrowed)
        return 0;
    struct builder builder;
    object_begin(&builder, bytes, "filter");
    object_put_number(&builder, "narrowed", switches->narrowed);
    return object_end(&builder);
}
