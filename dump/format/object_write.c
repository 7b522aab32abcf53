/* Builds framed objects with msgpack-c's packer, which allocates nothing itself. */
#include <endian.h>
#include <errno.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "buffer/names.h"
#include "dump/base/words.h"
#include "dump/format/object.h"

uint64_t object_checksum(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

static int builder_write(void *context, const char *bytes, size_t size)
{
    struct builder *builder = context;
    if (!builder->error)
        builder->error = vector_append(builder->bytes, bytes, size);
    return builder->error;
}

static void builder_init(struct builder *builder, struct vector *bytes)
{
    *builder = (struct builder){.bytes = bytes, .start = bytes->size};
    msgpack_packer_init(&builder->packer, builder, builder_write);
}

int object_write_header(struct vector *bytes)
{
    struct builder builder;
    builder_init(&builder, bytes);
    msgpack_pack_map(&builder.packer, 2);
    object_put_text(&builder, "format", FORMAT_NAME);
    object_put_number(&builder, "version", FORMAT_VERSION);
    return builder.error;
}

/* The size, the checksum and the number of keys have fixed widths, and are filled in last. */
void object_begin(struct builder *builder, struct vector *bytes, const char *kind)
{
    builder_init(builder, bytes);
    builder_write(builder, FRAME_START "\0\0\0\0", FRAME_START_SIZE + 4);
    msgpack_pack_fix_uint64(&builder->packer, 0);
    msgpack_pack_map(&builder->packer, UINT16_MAX);
    object_put_text(builder, "kind", kind);
}

int object_end(struct builder *builder)
{
    if (builder->error) {
        builder->bytes->size = builder->start;
        return builder->error;
    }
    char *frame = builder->bytes->data + builder->start;
    size_t size = builder->bytes->size - builder->start - FRAME_HEAD_SIZE;
    memcpy(frame + FRAME_HEAD_SIZE + 1, &(uint16_t){htobe16(builder->keys)}, 2);
    memcpy(frame + FRAME_START_SIZE, &(uint32_t){htobe32((uint32_t)size)}, 4);
    memcpy(frame + FRAME_HEAD_SIZE - 8,
           &(uint64_t){htobe64(object_checksum(frame + FRAME_HEAD_SIZE, size))}, 8);
    return 0;
}

void object_key(struct builder *builder, const char *key)
{
    builder->keys++;
    msgpack_pack_str(&builder->packer, strlen(key));
    msgpack_pack_str_body(&builder->packer, key, strlen(key));
}

void object_pack_text(struct builder *builder, const char *text, size_t length)
{
    char valid[NAME_MAX_LENGTH + 1];
    length = LESSER(length, NAME_MAX_LENGTH);
    utf8_repair(valid, text, length);
    msgpack_pack_str(&builder->packer, length);
    msgpack_pack_str_body(&builder->packer, valid, length);
}

void object_put_number(struct builder *builder, const char *key, uint64_t value)
{
    object_key(builder, key);
    msgpack_pack_uint64(&builder->packer, value);
}

void object_put_flag(struct builder *builder, const char *key, bool value)
{
    object_key(builder, key);
    (value ? msgpack_pack_true : msgpack_pack_false)(&builder->packer);
}

void object_put_text(struct builder *builder, const char *key, const char *text)
{
    object_key(builder, key);
    object_pack_text(builder, text, strlen(text));
}

void object_put_clock(struct builder *builder, struct clock_pair clock)
{
    object_key(builder, "clock");
    msgpack_pack_array(&builder->packer, 3);
    msgpack_pack_uint64(&builder->packer, clock.ticks);
    msgpack_pack_uint64(&builder->packer, clock.monotonic_ns);
    msgpack_pack_uint64(&builder->packer, clock.unix_ns);
}

/* Packed in place, behind a bin header of fixed width. */
struct packed object_put_records(struct builder *builder, const char *key, struct records records)
{
    object_key(builder, key);
    msgpack_pack_bin(&builder->packer, UINT32_MAX);
    size_t room = CODEC_PACKED_MAX(records.count);
    uint8_t *bytes = builder->error ? NULL : vector_grow(builder->bytes, room);
    if (!bytes) {
        builder->error = -ENOMEM;
        return (struct packed){0};
    }
    struct packed packed = codec_pack(records, bytes);
    builder->bytes->size -= room - packed.size;
    memcpy(bytes - 4, &(uint32_t){htobe32((uint32_t)packed.size)}, 4);
    return packed;
}
