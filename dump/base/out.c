/* Buffers text, and quotes names for each place that they go. */
#include "dump/base/out.h"

#include <errno.h>
#include <unistd.h>

#include "buffer/pages.h"
#include "dump/base/files.h"

/* Small enough to stay in the processor's cache on its way to the kernel. */
#define FILE_BUFFER_SIZE (256 * KIB)

static const char hex_digits[] = "0123456789abcdef";

int out_open(struct out *out, int fd)
{
    *out = (struct out){.data = pages_map(FILE_BUFFER_SIZE),
                        .capacity = FILE_BUFFER_SIZE,
                        .fd = fd,
                        .is_terminal = isatty(fd)};
    return out->data ? 0 : -ENOMEM;
}

void out_flush(struct out *out)
{
    if (!out->error && out->spares_disk && file_system_room(out->fd) < out->size)
        out->error = -ENOSPC;
    if (!out->error)
        out->error = out->sink ? out->sink(out) : file_write(out->fd, out->data, out->size);
    out->flushed += out->size;
    out->size = 0;
}

int out_close(struct out *out)
{
    out_flush(out);
    pages_unmap(out->data, out->capacity);
    out->data = NULL;
    return out->error;
}

const char *out_string(struct out *out)
{
    out->data[out->size] = '\0';
    return out->data;
}

void out_bytes(struct out *out, const char *bytes, size_t size)
{
    for (;;) {
        size_t part = LESSER(size, out->capacity - out->size);
        memcpy(out->data + out->size, bytes, part);
        out->size += part;
        if (part == size)
            return;
        if (out->fd < 0) {
            out->error = -ENAMETOOLONG;
            return;
        }
        out_flush(out);
        bytes += part;
        size -= part;
    }
}

void out_text(struct out *out, const char *text)
{
    out_bytes(out, text, strlen(text));
}

char *put_hex(char *at, uint64_t value)
{
    for (int shift = value ? (63 - __builtin_clzll(value)) & ~3 : 0; shift >= 0; shift -= 4)
        *at++ = hex_digits[value >> shift & 15];
    return at;
}

void out_vformat(struct out *out, const char *format, va_list arguments)
{
    for (const char *mark; (mark = strchr(format, '%')); format = mark + 1) {
        out_bytes(out, format, (size_t)(mark++ - format));
        bool is_long = *mark == 'l' || *mark == 'z';
        mark += is_long;
        char number[NUMBER_ROOM];
        char *end = number;
        if (*mark == 's')
            out_text(out, va_arg(arguments, const char *));
        else if (*mark == 'd')
            end = put_signed(end, is_long ? va_arg(arguments, long) : (long)va_arg(arguments, int));
        else if (*mark == 'u')
            end = put_number(end, is_long ? va_arg(arguments, uint64_t)
                                          : (uint64_t)va_arg(arguments, unsigned));
        else if (*mark == 'x')
            end = put_hex(end, va_arg(arguments, uint64_t));
        else
            *end++ = (char)(*mark == 'c' ? va_arg(arguments, int) : '%');
        out_bytes(out, number, (size_t)(end - number));
    }
    out_text(out, format);
}

void out_format(struct out *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    out_vformat(out, format, arguments);
    va_end(arguments);
}

/* The bytes of the control character at `text`, or 0. Terminals obey U+0080 to U+009F too. */
static size_t control_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f)
        return 2;
    return bytes[0] < 0x20 || bytes[0] == 0x7f;
}

/* Whether any of eight bytes may need an escape. It errs only towards yes. */
static bool may_need_escape(const char *text)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t bytes = 0;
    memcpy(&bytes, text, sizeof(bytes));
    uint64_t below_space = bytes - ones * ' ';
    uint64_t quotes = ((bytes ^ ones * '"') - ones) | ((bytes ^ ones * '\\') - ones);
    return (below_space | quotes | (bytes + ones) | bytes) & ones * 0x80;
}

/*
 * Writes a control character as `escape`, which is short, and two digits; and `quote` before each
 * of `quoted`, which are among the quotation mark and the backslash. A '<' among them counts as a
 * control character.
 */
static void out_escaped(struct out *out, const char *text, const char *escape, char quote,
                        const char *quoted)
{
    bool quotes_mark = strchr(quoted, '"');
    bool quotes_backslash = strchr(quoted, '\\');
    bool escapes_bracket = strchr(quoted, '<');
    char prefix[8] = {0};
    size_t prefix_size = escape ? (size_t)(stpcpy(prefix, escape) - prefix) : 0;
    for (const char *end = text + strlen(text); text < end;) {
        char part[256 + 2 * sizeof(prefix)];
        char *at = part;
        while (text < end && at < part + 256) {
            size_t control = escape ? control_length(text) + (escapes_bracket && *text == '<') : 0;
            if (control) {
                text += control;
                unsigned code = (unsigned char)text[-1];
                at = (char *)memcpy(at, prefix, sizeof(prefix)) + prefix_size;
                *at++ = hex_digits[code >> 4];
                *at++ = hex_digits[code & 15];
            } else if ((*text == '"' && quotes_mark) || (*text == '\\' && quotes_backslash)) {
                *at++ = quote;
                *at++ = *text++;
            } else {
                *at++ = *text++;
                for (; end - text >= 8 && at < part + 256 && !escapes_bracket &&
                       !may_need_escape(text);
                     text += 8)
                    at = put_bytes(at, text, 8);
            }
        }
        out_bytes(out, part, (size_t)(at - part));
    }
}

static bool looks_like_formula(const char *name)
{
    return name[0] <= '@' && name[0] && strchr("=+-@\t\r", name[0]);
}

void out_csv(struct out *out, const char *name)
{
    size_t plain = strcspn(name, ",\"\r\n");
    if (LIKELY(!name[plain] && !looks_like_formula(name) && !out->is_terminal)) {
        out_bytes(out, name, plain);
        return;
    }
    const char *quote = name[plain] ? "\"" : "";
    out_text(out, quote);
    if (looks_like_formula(name))
        out_text(out, "'");
    const char *stop = strchrnul(name + plain, '"');
    if (out->is_terminal || *stop)
        out_escaped(out, name, out->is_terminal ? "\\x" : NULL, '"', "\"");
    else
        out_bytes(out, name, (size_t)(stop - name));
    out_text(out, quote);
}

void out_json(struct out *out, const char *name)
{
    out_text(out, "\"");
    out_escaped(out, name, "\\u00", '\\', "\"\\");
    out_text(out, "\"");
}

void out_json_in_script(struct out *out, const char *name)
{
    out_text(out, "\"");
    out_escaped(out, name, "\\u00", '\\', "\"\\<");
    out_text(out, "\"");
}

void out_printable(struct out *out, const char *name)
{
    out_escaped(out, name, "\\x", 0, "");
}
