/* Parses objects with msgpack-c, in memory of our own, and trusts nothing in them. */
#include <endian.h>
#include <errno.h>

#include "dump/base/words.h"
#include "dump/format/object.h"

/* Holds the largest object we write: a ring with every cell in use. */
#define LARGEST_ZONE (16 * MIB)

struct zone {
    size_t size;
    _Alignas(msgpack_object) char bytes[];
};

/*
 * The linker's --wrap sends msgpack-c here when its zone is used up. So it never calls malloc(),
 * and an array that claims four billion items costs nothing.
 */
void *zone_is_full(msgpack_zone *zone, size_t size) __asm__("__wrap_msgpack_zone_malloc_expand");

void *zone_is_full(msgpack_zone *zone, size_t size)
{
    return NULL;
}

void parser_free(struct parser *parser)
{
    if (parser->zone)
        pages_unmap(parser->zone, ((struct zone *)(void *)parser->zone)->size);
    parser->zone = NULL;
}

static bool parser_grow(struct parser *parser, size_t size)
{
    parser_free(parser);
    struct zone *zone = pages_map(size);
    if (zone)
        zone->size = size;
    parser->zone = (char *)zone;
    return zone;
}

int64_t parser_read(struct parser *parser, const char *bytes, size_t size, msgpack_object *map)
{
    if (!parser->zone && !parser_grow(parser, PAGES_UNIT))
        return -ENOMEM;
    size_t used = 0;
    msgpack_unpack_return result = MSGPACK_UNPACK_NOMEM_ERROR;
    for (;;) {
        struct zone *own = (void *)parser->zone;
        msgpack_zone zone = {.chunk_list = {.free = own->size - sizeof(*own), .ptr = own->bytes}};
        used = 0;
        result = msgpack_unpack(bytes, size, &used, &zone, map);
        if (result != MSGPACK_UNPACK_NOMEM_ERROR || own->size == LARGEST_ZONE)
            break;
        if (!parser_grow(parser, 4 * own->size))
            return -ENOMEM;
    }
    bool parsed = result == MSGPACK_UNPACK_SUCCESS || result == MSGPACK_UNPACK_EXTRA_BYTES;
    return parsed && map->type == MSGPACK_OBJECT_MAP ? (int64_t)used : -EBADMSG;
}

size_t frame_size(const char *frame)
{
    uint32_t size = 0;
    memcpy(&size, frame + FRAME_START_SIZE, sizeof(size));
    size = be32toh(size);
    return memcmp(frame, FRAME_START, FRAME_START_SIZE) == 0 && size <= OBJECT_MAX_SIZE
               ? FRAME_HEAD_SIZE + size
               : 0;
}

int frame_read(struct parser *parser, const char *frame, size_t size, msgpack_object *map)
{
    uint64_t checksum = 0;
    memcpy(&checksum, frame + FRAME_HEAD_SIZE - 8, sizeof(checksum));
    if (be64toh(checksum) != object_checksum(frame + FRAME_HEAD_SIZE, size - FRAME_HEAD_SIZE))
        return -EBADMSG;
    int64_t used = parser_read(parser, frame + FRAME_HEAD_SIZE, size - FRAME_HEAD_SIZE, map);
    return used < 0 ? (int)used : 0;
}

static const msgpack_object nil = {.type = MSGPACK_OBJECT_NIL};

const msgpack_object *object_get(const msgpack_object *map, const char *key)
{
    for (size_t i = 0; i < map->via.map.size; i++)
        if (object_is(&map->via.map.ptr[i].key, key))
            return &map->via.map.ptr[i].val;
    return &nil;
}

size_t object_length(const msgpack_object *array)
{
    return array->type == MSGPACK_OBJECT_ARRAY ? array->via.array.size : 0;
}

const msgpack_object *object_item(const msgpack_object *array, size_t index)
{
    return index < object_length(array) ? &array->via.array.ptr[index] : &nil;
}

uint64_t object_as_number(const msgpack_object *object, uint64_t otherwise)
{
    return object->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? object->via.u64 : otherwise;
}

uint64_t object_number(const msgpack_object *map, const char *key, uint64_t otherwise)
{
    return object_as_number(object_get(map, key), otherwise);
}

bool object_flag(const msgpack_object *map, const char *key, bool otherwise)
{
    const msgpack_object *object = object_get(map, key);
    return object->type == MSGPACK_OBJECT_BOOLEAN ? object->via.boolean : otherwise;
}

msgpack_object_str object_as_text(const msgpack_object *object)
{
    bool has_text = object->type == MSGPACK_OBJECT_STR && object->via.str.size;
    return has_text ? object->via.str : (msgpack_object_str){0, ""};
}

bool object_is(const msgpack_object *object, const char *text)
{
    msgpack_object_str found = object_as_text(object);
    return found.size == strlen(text) && memcmp(found.ptr, text, found.size) == 0;
}

int object_word(const msgpack_object *object, const char *const *words, int otherwise)
{
    msgpack_object_str text = object_as_text(object);
    int index = word_index(words, text.ptr, text.size);
    return index < 0 ? otherwise : index;
}

void object_copy_text(const msgpack_object *object, char *to, size_t capacity)
{
    msgpack_object_str text = object_as_text(object);
    utf8_repair(to, text.ptr, LESSER(text.size, capacity - 1));
}

struct clock_pair object_clock(const msgpack_object *map)
{
    const msgpack_object *clock = object_get(map, "clock");
    return (struct clock_pair){object_as_number(object_item(clock, 0), 0),
                               object_as_number(object_item(clock, 1), 0),
                               object_as_number(object_item(clock, 2), 0)};
}

int object_records(const msgpack_object *map, const char *key, uint64_t *words,
                   struct records *records)
{
    const msgpack_object *object = object_get(map, key);
    *records = (struct records){words, 0};
    if (object->type != MSGPACK_OBJECT_BIN || !object->via.bin.size)
        return 0;
    return codec_unpack((const uint8_t *)object->via.bin.ptr, object->via.bin.size, words, records);
}
