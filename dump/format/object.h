/* The MessagePack objects of a trace: each a map inside a frame that proves it whole. */
#pragma once

#include <msgpack.h>

#include "buffer/clock.h"
#include "buffer/pages.h"
#include "dump/format/codec.h"

#define FORMAT_NAME "acceltap"
#define FORMAT_VERSION 1

/* An array of four: the sync marker, the map's size, its checksum, and the map. */
#define FRAME_START                                                                                \
    "\x94\xa4"                                                                                     \
    "ATAP"                                                                                         \
    "\xce"
#define FRAME_START_SIZE (sizeof(FRAME_START) - 1)
#define FRAME_HEAD_SIZE (FRAME_START_SIZE + 4 + 1 + 8)
#define OBJECT_MAX_SIZE (8 * MIB)

/* Adds objects to `bytes`. An error sticks, so callers check once, at object_end(). */
struct builder {
    struct vector *bytes;
    msgpack_packer packer;
    size_t start;
    uint16_t keys;
    int error;
};

/* The unframed map that opens each segment. */
int object_write_header(struct vector *bytes);

void object_begin(struct builder *builder, struct vector *bytes, const char *kind);
int object_end(struct builder *builder);

/* Starts an entry; pack its value with `builder->packer` or object_pack_text(). */
void object_key(struct builder *builder, const char *key);
void object_pack_text(struct builder *builder, const char *text, size_t length);

void object_put_number(struct builder *builder, const char *key, uint64_t value);
void object_put_flag(struct builder *builder, const char *key, bool value);
void object_put_text(struct builder *builder, const char *key, const char *text);
void object_put_clock(struct builder *builder, struct clock_pair clock);
struct packed object_put_records(struct builder *builder, const char *key, struct records records);

/* Memory for parsed objects, which point into the bytes they came from. Zeroed is ready. */
struct parser {
    char *zone;
};

void parser_free(struct parser *parser);

/* Parses one map, valid until the parser's next. Returns its size, or a negative errno. */
int64_t parser_read(struct parser *parser, const char *bytes, size_t size, msgpack_object *map);

/* The whole size that the FRAME_HEAD_SIZE bytes at `frame` announce, or 0 if they are no frame. */
size_t frame_size(const char *frame);

/* Checks and parses a framed object of `size` bytes. */
int frame_read(struct parser *parser, const char *frame, size_t size, msgpack_object *map);

/* What is missing or of another type reads as nil, `otherwise`, or empty. */
const msgpack_object *object_get(const msgpack_object *map, const char *key);
const msgpack_object *object_item(const msgpack_object *array, size_t index);
size_t object_length(const msgpack_object *array);
uint64_t object_as_number(const msgpack_object *object, uint64_t otherwise);
uint64_t object_number(const msgpack_object *map, const char *key, uint64_t otherwise);
bool object_flag(const msgpack_object *map, const char *key, bool otherwise);
msgpack_object_str object_as_text(const msgpack_object *object);
bool object_is(const msgpack_object *object, const char *text);

/* The position of the object's text among `words`, or `otherwise`. */
int object_word(const msgpack_object *object, const char *const *words, int otherwise);

/* Copies text as valid UTF-8, cut to fit `capacity` with its NUL. */
void object_copy_text(const msgpack_object *object, char *to, size_t capacity);

struct clock_pair object_clock(const msgpack_object *map);

/* `words` has room for CODEC_UNPACKED_MAX. */
int object_records(const msgpack_object *map, const char *key, uint64_t *words,
                   struct records *records);

uint64_t object_checksum(const void *bytes, size_t size);
