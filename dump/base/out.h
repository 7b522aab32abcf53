/* Buffered text, for a file or a short string, without stdio, the heap or the locale. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "buffer/base.h"

struct out;

/* Takes the buffered bytes in place of write(), and may put another buffer in their place. */
typedef int out_sink(struct out *out);

struct out {
    char *data;
    size_t size;
    size_t capacity;
    uint64_t flushed; /* the bytes before those in `data` */
    int fd;           /* -1 for a string, which is cut at its capacity */
    int error;        /* the first one; all writing stops there */
    bool is_terminal; /* control characters in names are then escaped */
    bool spares_disk; /* fail rather than take the file system's last room */
    out_sink *sink;   /* or null */
};

/* Declares `name`, a string of up to `bytes` - 1 characters. */
#define OUT_STRING(name, bytes)                                                                    \
    char name##_storage[bytes];                                                                    \
    struct out name = {.data = name##_storage, .capacity = (bytes)-1, .fd = -1}

/* Room for a path and a sentence about it. */
#define MESSAGE_SIZE 5000

int out_open(struct out *out, int fd);

/* Flushes and frees the buffer, leaves the descriptor open, and returns the first error. */
int out_close(struct out *out);
void out_flush(struct out *out);

/* The text so far, of a string. */
const char *out_string(struct out *out);

void out_bytes(struct out *out, const char *bytes, size_t size);
void out_text(struct out *out, const char *text);

/* Knows %s, %c, %d, %u, %ld, %lu, %zu, %lx and %%. */
PRINTF_LIKE(2) void out_format(struct out *out, const char *format, ...);
void out_vformat(struct out *out, const char *format, va_list arguments);

/* A name, which must be valid UTF-8, as a CSV field, as a JSON string, or for people to read. */
void out_csv(struct out *out, const char *name);
void out_json(struct out *out, const char *name);
void out_json_in_script(struct out *out, const char *name); /* also escapes '<' */
void out_printable(struct out *out, const char *name);

/* For a file: room for `size` bytes. Write there, then pass the end to out_advance(). */
static inline char *out_reserve(struct out *out, size_t size)
{
    if (UNLIKELY(out->capacity - out->size < size))
        out_flush(out);
    return out->data + out->size;
}

static inline void out_advance(struct out *out, const char *end)
{
    out->size = (size_t)(end - out->data);
}

/* As mempcpy(), which strict C does not inline. */
ALWAYS_INLINE char *put_bytes(char *at, const void *bytes, size_t size)
{
    return (char *)memcpy(at, bytes, size) + size;
}

/* put_number() may scribble this far. */
#define NUMBER_ROOM 32

/* The eight digits of a number below 10^8, one to a byte, by halving all lanes at once. */
ALWAYS_INLINE uint64_t eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

ALWAYS_INLINE char *put_digits(char *at, uint64_t digits, size_t count)
{
    digits |= 0x3030303030303030;
    memcpy(at, &digits, sizeof(digits));
    return at + count;
}

ALWAYS_INLINE char *put_short_number(char *at, uint64_t value)
{
    if (value < 10)
        return put_digits(at, value, 1);
    uint64_t digits = eight_digits(value);
    size_t zeroes = (size_t)__builtin_ctzll(digits) / 8;
    return put_digits(at, digits >> 8 * zeroes, 8 - zeroes);
}

ALWAYS_INLINE char *put_number(char *at, uint64_t value)
{
    const uint64_t eight = 100000000;
    if (value < eight)
        return put_short_number(at, value);
    uint64_t upper = value / eight;
    if (LIKELY(upper < eight))
        at = put_short_number(at, upper);
    else
        at = put_digits(put_short_number(at, upper / eight), eight_digits(upper % eight), 8);
    return put_digits(at, eight_digits(value % eight), 8);
}

char *put_hex(char *at, uint64_t value);

ALWAYS_INLINE char *put_signed(char *at, int64_t value)
{
    *at = '-';
    return put_number(at + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}
