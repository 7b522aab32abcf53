/* Writes the fields of protocol buffers. Each function returns the end of what it wrote. */
#pragma once

#include "dump/base/out.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2 };

ALWAYS_INLINE char *proto_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at = (char)value;
    return at + 1;
}

/* Also for a negative int64. */
ALWAYS_INLINE char *proto_number(char *at, unsigned field, uint64_t value)
{
    return proto_varint(proto_varint(at, field << 3 | WIRE_VARINT), value);
}

ALWAYS_INLINE char *proto_fixed(char *at, unsigned field, uint64_t value)
{
    return put_bytes(proto_varint(at, field << 3 | WIRE_FIXED64), &value, sizeof(value));
}

ALWAYS_INLINE char *proto_double(char *at, unsigned field, double value)
{
    return put_bytes(proto_varint(at, field << 3 | WIRE_FIXED64), &value, sizeof(value));
}

/* Starts a message or a string of under 16 KiB, whose contents are written at the result. */
ALWAYS_INLINE char *proto_open(char *at, unsigned field)
{
    return proto_varint(at, field << 3 | WIRE_BYTES) + 1;
}

/* `contents` is from proto_open(). Most are short, so a long one is moved to fit its size in. */
ALWAYS_INLINE char *proto_close(char *contents, char *end)
{
    size_t size = (size_t)(end - contents);
    if (LIKELY(size < 0x80)) {
        contents[-1] = (char)size;
        return end;
    }
    memmove(contents + 1, contents, size);
    proto_varint(contents - 1, size);
    return end + 1;
}

static inline char *proto_text(char *at, unsigned field, const char *text)
{
    size_t size = strlen(text);
    return put_bytes(proto_varint(proto_varint(at, field << 3 | WIRE_BYTES), size), text, size);
}
