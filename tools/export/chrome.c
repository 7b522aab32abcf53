/* Encodes a timeline in Chrome's JSON trace format, one event to a line. */
#include "tools/base/messages.h"
#include "tools/export/formats.h"
#include "tools/export/timeline.h"

/* More than an event without its long texts. */
#define EVENT_ROOM (4 * KIB)

#define QUOTED_BITS 10

/* JSON that is ready to copy. */
struct piece {
    char text[47];
    uint8_t size;
};

/* A short text, with its quotation marks and escapes. */
struct quoted {
    uint64_t key;
    uint64_t size; /* 0 if it does not fit */
    char text[112];
};

struct chrome {
    struct encoder encoder;
    struct vector lanes; /* struct piece: how each one's slices start, from lane 1 */
    struct piece keys[KEY_COUNT];
    struct piece categories[SLICE_CATEGORY_COUNT];
    struct quoted quoted[1 << QUOTED_BITS];
};

PRINTF_LIKE(1) static struct piece piece_of(const char *format, ...)
{
    struct piece piece = {0};
    struct out out = {.data = piece.text, .capacity = sizeof(piece.text), .fd = -1};
    va_list arguments;
    va_start(arguments, format);
    out_vformat(&out, format, arguments);
    va_end(arguments);
    piece.size = (uint8_t)out.size;
    return piece;
}

ALWAYS_INLINE char *put_piece(char *at, const struct piece *piece)
{
    memcpy(at, piece, sizeof(*piece));
    return at + piece->size;
}

#define PUT_LITERAL(at, literal) put_bytes(at, literal, sizeof(literal) - 1)

/* `unit` is 10 to the power of `digits`. */
ALWAYS_INLINE char *put_fraction(char *at, uint64_t value, uint64_t unit, size_t digits)
{
    at = PUT_LITERAL(put_number(at, value / unit), ".");
    return put_digits(at, eight_digits(value % unit) >> 8 * (8 - digits), digits);
}

ALWAYS_INLINE char *put_microseconds(char *at, uint64_t ns)
{
    return put_fraction(at, ns, 1000, 3);
}

/*
 * Some viewers read a duration as a double, multiply it, and round down. A call that lost a
 * nanosecond so might no longer hold the calls within it, and a fourth decimal prevents that.
 */
ALWAYS_INLINE char *put_duration(char *at, uint64_t ns)
{
    at = put_microseconds(at, ns);
    *at = '1';
    return at + ((int64_t)((double)(int64_t)ns / 1000 * 1000) < (int64_t)ns);
}

ALWAYS_INLINE char *put_numeric(char *at, const struct argument *argument)
{
    if (argument->form == FORM_UNSIGNED)
        return put_number(at, argument->number);
    if (argument->form == FORM_SIGNED)
        return put_signed(at, argument->signed_number);
    bool is_negative = argument->signed_number < 0;
    *at = '-';
    return put_fraction(at + is_negative, is_negative ? 0 - argument->number : argument->number,
                        MILLION, 6);
}

ALWAYS_INLINE char *put_text(struct chrome *chrome, char *at, const struct lane *lane,
                             const struct text *text)
{
    uint64_t key = (uint64_t)lane->pid << 32 | text->id;
    struct quoted *quoted = &chrome->quoted[slot_of(key, QUOTED_BITS)];
    if (UNLIKELY(quoted->key != key)) {
        struct out out = {.data = quoted->text, .capacity = sizeof(quoted->text), .fd = -1};
        if (strnlen(text->text, out.capacity) < out.capacity)
            out_json(&out, text->text);
        quoted->key = key;
        quoted->size = out.error ? 0 : out.size;
    }
    if (LIKELY(quoted->size)) {
        memcpy(at, quoted->text, sizeof(quoted->text));
        return at + quoted->size;
    }
    out_advance(chrome->encoder.out, at);
    out_json(chrome->encoder.out, text->text);
    return out_reserve(chrome->encoder.out, EVENT_ROOM);
}

/* The caller writes the value and closes the event. */
static void open_metadata(struct out *out, const struct lane *lane, const char *kind,
                          const char *key)
{
    out_format(out, "\n{\"ph\":\"M\",\"pid\":%u,\"tid\":%u,\"name\":\"%s_%s\",\"args\":{\"%s\":",
               lane->pid, lane->tid, kind, key, key);
}

static void add_lane(struct encoder *encoder, const struct lane *lane)
{
    struct piece start = piece_of(",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u", lane->pid, lane->tid);
    must(vector_append(&((struct chrome *)encoder)->lanes, &start, sizeof(start)));
    if (lane->kind == LANE_COUNTER)
        return;
    struct out *out = encoder->out;
    bool is_device = lane->kind == LANE_DEVICE;
    const char *kind = lane->kind == LANE_PROCESS || is_device ? "process" : "thread";
    out_text(out, lane->number > 1 ? "," : "");
    open_metadata(out, lane, kind, is_device ? "labels" : "name");
    out_json(out, lane->name);
    out_text(out, "}}");
    if (is_device)
        return;
    out_text(out, ",");
    open_metadata(out, lane, kind, "sort_index");
    out_format(out, "%u}}", lane->order);
}

static void begin(struct encoder *encoder, const struct lane *lane, const struct slice *slice)
{
    struct chrome *chrome = (struct chrome *)encoder;
    char *at = out_reserve(encoder->out, EVENT_ROOM);
    at = put_piece(at, &VECTOR_ITEMS(chrome->lanes, struct piece)[lane->number - 1]);
    at = put_microseconds(PUT_LITERAL(at, ",\"ts\":"), slice->start_ns);
    at = put_duration(PUT_LITERAL(at, ",\"dur\":"), slice->end_ns - slice->start_ns);

    /* This form of arrow belongs to its slice. Separate flow events find theirs by time. */
    if (slice->arrow) {
        at = put_number(PUT_LITERAL(at, ",\"bind_id\":"), slice->arrow_id);
        at = slice->arrow == ARROW_OUT ? PUT_LITERAL(at, ",\"flow_out\":true")
                                       : PUT_LITERAL(at, ",\"flow_in\":true");
    }
    at = put_text(chrome, put_piece(at, &chrome->categories[slice->category]), lane, &slice->name);
    at = PUT_LITERAL(at, ",\"args\":{");
    for (size_t i = 0; i < slice->argument_count; i++) {
        const struct argument *argument = &slice->arguments[i];
        at = put_piece(at, &chrome->keys[argument->key]);
        if (argument->form == FORM_TEXT)
            at = put_text(chrome, at, lane, &argument->text);
        else if (argument->form == FORM_EXTENT)
            at = PUT_LITERAL(put_sizes(PUT_LITERAL(at, "\""), argument->extent), "\"");
        else
            at = put_numeric(at, argument);
        at = put_comma(at);
    }
    out_advance(encoder->out, PUT_LITERAL(at - (slice->argument_count > 0), "}}"));
}

static void count(struct encoder *encoder, const struct lane *lane, uint64_t time_ns,
                  const struct argument *value)
{
    struct out *out = encoder->out;
    char *at = PUT_LITERAL(out_reserve(out, EVENT_ROOM), ",\n{\"ph\":\"C\",\"pid\":");
    at = put_number(PUT_LITERAL(put_number(at, lane->pid), ",\"tid\":"), lane->pid);
    at = put_microseconds(PUT_LITERAL(at, ",\"ts\":"), time_ns);
    out_advance(out, PUT_LITERAL(at, ",\"name\":"));
    out_json(out, lane->name);
    at = stpcpy(PUT_LITERAL(out_reserve(out, EVENT_ROOM), ",\"args\":{\""), lane->unit);
    out_advance(out, PUT_LITERAL(put_numeric(PUT_LITERAL(at, "\":"), value), "}}"));
}

int chrome_write(struct out *out, const struct selection *selection)
{
    struct chrome *chrome = must_have(pages_map(sizeof(*chrome)));
    chrome->encoder = (struct encoder){out, add_lane, begin, NULL, count};
    for (size_t i = 0; i < KEY_COUNT; i++)
        chrome->keys[i] = piece_of("\"%s\":", key_words[i]);
    for (size_t i = 0; i < SLICE_CATEGORY_COUNT; i++)
        chrome->categories[i] = piece_of(",\"cat\":\"%s\",\"name\":", slice_category_word(i));

    out_text(out, "{\"traceEvents\":[");
    int error = timeline_write(&chrome->encoder, selection);
    out_format(out, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"start_unix_ns\":\"%lu\"}}\n",
               traces_origin_unix_ns(selection->traces, selection->count));
    vector_free(&chrome->lanes);
    pages_unmap(chrome, sizeof(*chrome));
    return error;
}
