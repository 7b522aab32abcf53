/*
 * Encodes a timeline as Perfetto's track events. Each lane is a sequence of packets of its own, so
 * an event need not name its track, and its time is the step from the event before.
 */
#include "dump/base/map.h"
#include "tools/base/messages.h"
#include "tools/export/formats.h"
#include "tools/export/perfetto_fields.h"
#include "tools/export/protobuf.h"
#include "tools/export/timeline.h"

/* More than a packet with the longest name. */
#define PACKET_ROOM (12 * KIB)

/* Past this we forget which texts were written, and write them again when they come up. */
#define REMEMBERED_WORDS (1U << 18)

struct sequence {
    uint64_t clock_ns;
    uint64_t names; /* a bit for each small id that has been written */
    uint64_t strings;
};

struct perfetto {
    struct encoder encoder;
    struct vector sequences; /* by lane, from 1 */
    struct map written;      /* the same for all ids, 64 to a word */
};

ALWAYS_INLINE struct sequence *sequence_of(struct encoder *encoder, const struct lane *lane)
{
    return &VECTOR_ITEMS(((struct perfetto *)encoder)->sequences,
                         struct sequence)[lane->number - 1];
}

ALWAYS_INLINE char *open_packet(struct out *out)
{
    return proto_open(out_reserve(out, PACKET_ROOM), TRACE_PACKET);
}

ALWAYS_INLINE void close_packet(struct out *out, char *packet, char *end, uint32_t sequence)
{
    out_advance(out, proto_close(packet, proto_number(end, PACKET_SEQUENCE, sequence)));
}

/* Ties a clock's reading to the timeline's zero. */
static void write_clock(struct out *out, uint32_t sequence, unsigned id, uint64_t reading)
{
    char *packet = open_packet(out);
    char *snapshot = proto_open(packet, PACKET_CLOCK_SNAPSHOT);
    char *clock = proto_open(snapshot, SNAPSHOT_CLOCK);
    char *at = proto_number(proto_number(clock, CLOCK_ID, CLOCK_OF_TRACE), CLOCK_TIMESTAMP, 0);
    clock = proto_open(proto_close(clock, at), SNAPSHOT_CLOCK);
    at = proto_number(proto_number(clock, CLOCK_ID, id), CLOCK_TIMESTAMP, reading);
    if (id == CLOCK_OF_SEQUENCE)
        at = proto_number(at, CLOCK_IS_INCREMENTAL, true);
    close_packet(out, packet, proto_close(snapshot, proto_close(clock, at)), sequence);
}

static char *put_entry(char *at, unsigned table, uint64_t id, const char *text)
{
    char *entry = proto_open(at, table);
    return proto_close(entry, proto_text(proto_number(entry, ENTRY_ID, id), ENTRY_TEXT, text));
}

/* These are few, and no slice then has to ask whether they were written. */
static void write_words(struct out *out, const struct lane *lane)
{
    char *packet = open_packet(out);
    char *interned = proto_open(packet, PACKET_INTERNED);
    char *at = interned;
    for (size_t key = 0; key < KEY_COUNT; key++)
        at = put_entry(at, INTERNED_KEY, key + 1, key_words[key]);
    for (size_t category = 0; category < SLICE_CATEGORY_COUNT; category++)
        at = put_entry(at, INTERNED_CATEGORY, category + 1, slice_category_word(category));
    close_packet(out, packet, proto_close(interned, at), lane->number);
}

static void start_sequence(struct out *out, const struct lane *lane)
{
    char *packet = open_packet(out);
    char *defaults =
        proto_open(proto_number(packet, PACKET_FLAGS, SEQUENCE_STARTS_AFRESH), PACKET_DEFAULTS);
    char *event =
        proto_open(proto_number(defaults, DEFAULTS_CLOCK, CLOCK_OF_SEQUENCE), DEFAULTS_EVENT);
    char *at = proto_close(event, proto_number(event, EVENT_TRACK, lane->number));
    close_packet(out, packet, proto_close(defaults, at), lane->number);
    write_clock(out, lane->number, CLOCK_OF_SEQUENCE, 0);
    if (lane->kind != LANE_COUNTER)
        write_words(out, lane);
}

static char *put_description(char *at, const struct lane *lane)
{
    if (lane->kind == LANE_PROCESS) {
        char *process = proto_open(at, TRACK_PROCESS);
        at = proto_number(process, PROCESS_PID, lane->pid);
        return proto_close(process, proto_text(at, PROCESS_NAME, lane->name));
    }
    if (lane->kind == LANE_THREAD) {
        char *thread = proto_open(at, TRACK_THREAD);
        at = proto_number(proto_number(thread, THREAD_PID, lane->pid), THREAD_TID, lane->tid);
        return proto_close(thread, proto_text(at, THREAD_NAME, lane->name));
    }
    char *name = proto_open(proto_number(at, TRACK_PARENT, lane->parent->number), TRACK_NAME);
    at = stpcpy(name, lane->name);
    at = proto_close(name, lane->unit ? stpcpy(stpcpy(at, " "), lane->unit) : at);
    if (lane->kind == LANE_DEVICE)
        return proto_number(at, TRACK_CHILD_ORDERING, CHILDREN_BY_ORDER);
    if (!lane->unit)
        return at;
    char *counter = proto_open(at, TRACK_COUNTER);
    return proto_close(counter, proto_text(counter, COUNTER_UNIT_NAME, lane->unit));
}

static void add_lane(struct encoder *encoder, const struct lane *lane)
{
    must(vector_append(&((struct perfetto *)encoder)->sequences, &(struct sequence){0},
                       sizeof(struct sequence)));
    char *packet = open_packet(encoder->out);
    char *track = proto_open(packet, PACKET_TRACK);
    char *at = proto_number(track, TRACK_UUID, lane->number);
    at = put_description(proto_number(at, TRACK_ORDER, lane->order), lane);
    close_packet(encoder->out, packet, proto_close(track, at), lane->number);
    if (lane->kind != LANE_PROCESS && lane->kind != LANE_DEVICE)
        start_sequence(encoder->out, lane);
}

static NEVER_INLINE void write_text(struct perfetto *perfetto, const struct lane *lane,
                                    unsigned table, struct text text)
{
    if (perfetto->written.count == REMEMBERED_WORDS)
        map_free(&perfetto->written);
    uint64_t *word = map_at(&perfetto->written, (uint64_t)lane->number << 8 | table, text.id / 64);
    if (*word >> text.id % 64 & 1)
        return;
    *word |= 1UL << text.id % 64;
    char *packet = open_packet(perfetto->encoder.out);
    char *interned = proto_open(packet, PACKET_INTERNED);
    char *at = proto_close(interned, put_entry(interned, table, text.id, text.text));
    close_packet(perfetto->encoder.out, packet, at, lane->number);
}

ALWAYS_INLINE void intern(struct encoder *encoder, const struct lane *lane, uint64_t *written,
                          unsigned table, struct text text)
{
    uint64_t bit = text.id < 64 ? 1UL << text.id : 0;
    if (LIKELY(*written & bit))
        return;
    *written |= bit;
    write_text((struct perfetto *)encoder, lane, table, text);
}

/* Returns the event, and its packet through `packet`. */
ALWAYS_INLINE char *open_event(struct out *out, struct sequence *sequence, uint64_t time_ns,
                               char **packet)
{
    *packet = open_packet(out);
    char *at = proto_number(*packet, PACKET_TIMESTAMP, time_ns - sequence->clock_ns);
    sequence->clock_ns = time_ns;
    return proto_open(at, PACKET_EVENT);
}

ALWAYS_INLINE char *put_value(char *at, const struct argument *argument)
{
    if (argument->form == FORM_UNSIGNED)
        return proto_number(at, ANNOTATION_UNSIGNED, argument->number);
    if (argument->form == FORM_SIGNED)
        return proto_number(at, ANNOTATION_SIGNED, argument->number);
    if (argument->form == FORM_TEXT)
        return proto_number(at, ANNOTATION_STRING_ID, argument->text.id);
    if (argument->form == FORM_MILLIONTHS)
        return proto_double(at, ANNOTATION_DOUBLE, (double)argument->signed_number / MILLION);
    char *string = proto_open(at, ANNOTATION_STRING);
    return proto_close(string, put_sizes(string, argument->extent));
}

static void begin(struct encoder *encoder, const struct lane *lane, const struct slice *slice)
{
    struct sequence *sequence = sequence_of(encoder, lane);
    const struct argument *last = slice->arguments + slice->argument_count;
    intern(encoder, lane, &sequence->names, INTERNED_NAME, slice->name);
    for (const struct argument *argument = slice->arguments; argument < last; argument++)
        if (argument->form == FORM_TEXT)
            intern(encoder, lane, &sequence->strings, INTERNED_STRING, argument->text);

    char *packet = NULL;
    char *event = open_event(encoder->out, sequence, slice->start_ns, &packet);
    char *at = proto_number(event, EVENT_TYPE, TYPE_BEGIN);
    at = proto_number(at, EVENT_NAME_ID, slice->name.id);
    at = proto_number(at, EVENT_CATEGORY_ID, slice->category + 1U);
    for (const struct argument *argument = slice->arguments; argument < last; argument++) {
        char *annotation = proto_open(at, EVENT_ANNOTATION);
        at = proto_number(annotation, ANNOTATION_NAME_ID, argument->key + 1U);
        at = proto_close(annotation, put_value(at, argument));
    }
    if (slice->arrow)
        at = proto_fixed(at, slice->arrow == ARROW_OUT ? EVENT_FLOW : EVENT_FLOW_END,
                         slice->arrow_id);
    close_packet(encoder->out, packet, proto_close(event, at), lane->number);
}

static void end(struct encoder *encoder, const struct lane *lane, uint64_t time_ns)
{
    char *packet = NULL;
    char *event = open_event(encoder->out, sequence_of(encoder, lane), time_ns, &packet);
    char *at = proto_number(event, EVENT_TYPE, TYPE_END);
    close_packet(encoder->out, packet, proto_close(event, at), lane->number);
}

static void count(struct encoder *encoder, const struct lane *lane, uint64_t time_ns,
                  const struct argument *value)
{
    char *packet = NULL;
    char *event = open_event(encoder->out, sequence_of(encoder, lane), time_ns, &packet);
    char *at = proto_number(event, EVENT_TYPE, TYPE_COUNTER);
    at = value->form == FORM_SIGNED
             ? proto_number(at, EVENT_COUNT, value->number)
             : proto_double(at, EVENT_DOUBLE_COUNT, (double)value->signed_number / MILLION);
    close_packet(encoder->out, packet, proto_close(event, at), lane->number);
}

int perfetto_write(struct out *out, const struct selection *selection)
{
    write_clock(out, 1, CLOCK_OF_UNIX, traces_origin_unix_ns(selection->traces, selection->count));
    char *packet = open_packet(out);
    char *root = proto_open(packet, PACKET_TRACK);
    char *at = proto_number(root, TRACK_UUID, 0);
    at = proto_number(at, TRACK_PROCESS_ORDERING, PROCESSES_BY_ORDER);
    close_packet(out, packet, proto_close(root, at), 1);

    struct perfetto perfetto = {.encoder = {out, add_lane, begin, end, count}};
    int error = timeline_write(&perfetto.encoder, selection);
    vector_free(&perfetto.sequences);
    map_free(&perfetto.written);
    return error;
}
