/* Reads samples.csv, which may be damaged, or still be growing. */
#include "tools/sample/samples.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/base/messages.h"
#include "tools/base/units.h"

#define LINE_LIMIT 512
#define FIELD_LIMIT 16
#define LATEST_SIZE (64 * KIB)
#define DIGITS "0123456789"

const char *const metric_names[SAMPLE_METRIC_COUNT] = {"frequency_mhz", "power_w", "temperature_c"};

enum { TIME, DEVICE, DIE, METRIC, VALUE, API, COLUMN_COUNT };

struct reader {
    void (*visit)(void *context, const struct sample *sample);
    void *context;
    size_t places[COLUMN_COUNT];
    size_t field_count;
    struct sample held; /* until the next one shows that its time is in order */
    bool holds;
    uint64_t visited_ns;
    uint64_t damaged_lines;
};

static size_t split(char *line, const char *fields[FIELD_LIMIT + 1])
{
    size_t count = 0;
    while (line && count < FIELD_LIMIT)
        fields[count++] = strsep(&line, ",");
    fields[count] = "";
    return count;
}

static size_t place_of(const char *word, const char *const *words, size_t count)
{
    size_t place = 0;
    while (place < count && strcmp(words[place], word) != 0)
        place++;
    return place;
}

static bool take_header(struct reader *reader, const char *const *fields, size_t count)
{
    static const char *const columns[] = {"time_ns", "device", "die", "metric", "value", "api"};
    for (size_t i = 0; i < API; i++)
        if (place_of(columns[i], fields, count) == count)
            return false;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        reader->places[i] = place_of(columns[i], fields, count);
    reader->field_count = count;
    return true;
}

static bool parse_whole(const char *text, size_t most_digits, uint64_t *number)
{
    size_t digits = strspn(text, DIGITS);
    *number = strtoull(text, NULL, 10);
    return digits && digits <= most_digits && !text[digits];
}

static bool parse_sample(const struct reader *reader, const char *const *fields,
                         struct sample *sample)
{
    const size_t *places = reader->places;
    const char *die = fields[places[DIE]];
    const char *value = fields[places[VALUE]];
    char *end = NULL;
    *sample = (struct sample){.die = NOT_KNOWN,
                              .metric = (enum sample_metric)place_of(
                                  fields[places[METRIC]], metric_names, SAMPLE_METRIC_COUNT),
                              .value = strtod(value, &end)};
    device_api(sample->api, fields[places[API]]);
    return parse_whole(fields[places[TIME]], 18, &sample->time_ns) &&
           parse_whole(fields[places[DEVICE]], 9, &sample->device) &&
           (!*die || parse_whole(die, 9, &sample->die)) && sample->metric < SAMPLE_METRIC_COUNT &&
           end > value && !*end && isfinite(sample->value);
}

static void visit_held(struct reader *reader)
{
    if (reader->holds)
        reader->visit(reader->context, &reader->held);
    reader->visited_ns = reader->held.time_ns;
}

static void take_line(struct reader *reader, char *line)
{
    const char *fields[FIELD_LIMIT + 1];
    size_t count = split(line, fields);
    struct sample sample;
    if (count != reader->field_count || !parse_sample(reader, fields, &sample)) {
        reader->damaged_lines += *line && (reader->holds || !take_header(reader, fields, count));
        return;
    }
    if (sample.time_ns < reader->visited_ns)
        return;
    /* One time that damage has put far ahead must not hide all that follow. */
    if (sample.time_ns >= reader->held.time_ns)
        visit_held(reader);
    reader->held = sample;
    reader->holds = true;
}

/* A last line without its end is one that was cut. Returns the offset after the last whole one. */
static uint64_t read_lines(struct reader *reader, int fd, uint64_t offset, bool is_damaged)
{
    char block[16 * KIB];
    char line[LINE_LIMIT];
    size_t length = 0;
    uint64_t whole = offset;
    for (ssize_t size; (size = file_read(fd, block, sizeof(block), offset)) > 0;
         offset += (uint64_t)size) {
        for (const char *at = block; at < block + size; at++) {
            if (*at == '\n') {
                line[length - (length && line[length - 1] == '\r')] = '\0';
                if (!is_damaged)
                    take_line(reader, line);
                reader->damaged_lines += is_damaged;
                whole = offset + (uint64_t)(at + 1 - block);
                length = 0;
                is_damaged = false;
            } else if (*at && length < sizeof(line) - 1) {
                line[length++] = *at;
            } else {
                is_damaged = true;
            }
        }
    }
    return whole;
}

/* Returns the number of lines that it could not read. */
static uint64_t read_samples(const struct folder *trace, uint64_t *offset, uint64_t most_bytes,
                             void (*visit)(void *context, const struct sample *sample),
                             void *context)
{
    int fd = folder_open_file(trace, SAMPLES_FILE, O_RDONLY);
    if (fd < 0)
        return 0;
    /* A file that has dropped its older half is shorter than it was. */
    uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END);
    uint64_t start = GREATER(*offset <= size ? *offset : 0, size - LESSER(size, most_bytes));
    char before = '\n';
    if (start)
        file_read(fd, &before, 1, start - 1);
    struct reader reader = {
        visit, context, {TIME, DEVICE, DIE, METRIC, VALUE, API}, .field_count = COLUMN_COUNT};
    *offset = read_lines(&reader, fd, start, before != '\n');
    visit_held(&reader);
    close(fd);
    return reader.damaged_lines + (size && !*offset);
}

void samples_since(const struct folder *trace, uint64_t *offset,
                   void (*visit)(void *context, const struct sample *sample), void *context)
{
    read_samples(trace, offset, LATEST_SIZE, visit, context);
}

void samples_each(const struct trace *trace,
                  void (*visit)(void *context, const struct sample *sample), void *context)
{
    /* The samples beside a file of another name need not be its own. */
    if (strcmp(trace->file, TRACE_FILE) != 0)
        return;
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    uint64_t count = read_samples(&trace->folder, &(uint64_t){0}, UINT64_MAX, visit, context);
    if (count && !atomic_flag_test_and_set(&has_warned))
        say("warning: leaving out %lu line%s of %s/" SAMPLES_FILE
            ": the file is damaged, or another program has saved it",
            count, plural(count), trace->folder.path);
}
