/* Reads a process's devices from its control block, and turns readings into its rows. */
#include "tools/sample/follower.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/base/messages.h"

/* A value that does not change is repeated this often, which tells it from one that is missing. */
#define REPEAT_NS 10000000000U

/* Only the first few files stay open between rounds. */
#define KEPT_DESCRIPTORS 16

/* One device of the trace. */
struct tap {
    struct gauge *gauge;
    struct device device;
    struct {
        double value;
        uint64_t monotonic_ns; /* 0 if the next reading gets a row in any case */
    } written[CHANNEL_LIMIT];
};

static bool map_control(struct follower *follower)
{
    struct live_view view;
    OUT_STRING(why, MESSAGE_SIZE);
    if (live_view_control(&view, &follower->live, follower->process.id, &why) != 0)
        return false;
    live_view_close(&follower->control);
    follower->control = view;
    return true;
}

struct follower *follower_open(const char *path)
{
    struct follower *follower = must_have(calloc(1, sizeof(*follower)));
    struct trace trace;
    OUT_STRING(why, MESSAGE_SIZE);
    bool is_live = trace_peek(&trace, path, &why) == 0 &&
                   live_find(&follower->live, &trace.folder, &trace.process) == 0;
    follower->process = trace.process;
    follower->sheet =
        (struct sheet){trace.folder, trace.process.max_size, trace.process.keep, .fd = -1};
    trace_free(&trace);
    if (is_live)
        return follower;
    free(follower);
    return NULL;
}

/* A runtime and its driver may both describe a device, and one of them may know more. */
static bool take_device(struct follower *follower, struct gauge **gauges,
                        const struct device *device)
{
    pid_t pid = (pid_t)follower->process.pid;
    VECTOR_EACH (struct tap, tap, follower->taps) {
        if (tap->device.ordinal != device->ordinal || strcmp(tap->device.api, device->api) != 0)
            continue;
        if (tap->device.bus[0] || !(device->bus[0] || device->uuid[0]))
            return false;
        struct gauge *former = tap->gauge;
        *tap = (struct tap){gauge_share(gauges, device, pid), .device = *device};
        gauge_release(gauges, former);
        return true;
    }
    if (VECTOR_COUNT(follower->taps, struct tap) == DEVICE_LIMIT)
        return false;
    struct tap tap = {gauge_share(gauges, device, pid), .device = *device};
    must(vector_append(&follower->taps, &tap, sizeof(tap)));
    return true;
}

/* A descriptor for each process would run out. */
static void *lock_control_file(const struct folder *live)
{
    int fd = folder_open_file(live, LIVE_CONTROL, O_RDONLY);
    if (fd < 0)
        return NULL;
    void *mapping =
        flock(fd, LOCK_EX | LOCK_NB) < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
    close(fd);
    return mapping == MAP_FAILED ? NULL : mapping;
}

bool follower_look(struct follower *follower, struct gauge **gauges)
{
    /* Several commands may watch one process. When the one that samples it ends, the next does. */
    if (!follower->lock && !(follower->lock = lock_control_file(&follower->live)))
        return false;
    /* The file grows with the names, so new ones need a new mapping. */
    struct control *block = follower->control.memory;
    size_t size = block ? atomic_load(&block->names_size) : 0;
    if ((block && size == follower->names_size) || !map_control(follower))
        return false;
    follower->names_size = size;
    struct name_list names = live_names(&follower->control);
    size_t skipped = LESSER(follower->names_read, names.size);
    struct name_list rest = {names.data + skipped, names.size - skipped};
    bool has_news = false;
    struct device device;
    for (const struct name *name; (name = name_list_next(&rest));)
        if (name->kind == NAME_DEVICE && device_parse(&device, name->text))
            has_news |= take_device(follower, gauges, &device);
    follower->names_read = names.size - rest.size;
    if (has_news)
        follower->written_ns = 0;
    return has_news;
}

/* Finer than this, every reading would differ from the last. */
static double rounded(const struct channel *channel)
{
    double steps = channel->metric == METRIC_FREQUENCY ? 1 : 10;
    double value = channel->sum / channel->count * steps;
    return (double)(int64_t)(value + (value < 0 ? -0.5 : 0.5)) / steps;
}

static void add_rows(struct out *rows, struct tap *tap, uint64_t origin_ns)
{
    const struct gauge *gauge = tap->gauge;
    uint64_t now_ns = gauge->monotonic_ns;
    struct sample sample = {now_ns - LESSER(now_ns, origin_ns), .device = tap->device.ordinal};
    memcpy(sample.api, tap->device.api, sizeof(sample.api));
    for (size_t i = 0; i < gauge->channel_count; i++) {
        const struct channel *channel = &gauge->channels[i];
        if (!channel->count) {
            tap->written[i].monotonic_ns = 0;
            continue;
        }
        sample.die = channel->die;
        sample.metric = channel->metric;
        sample.value = rounded(channel);
        if (tap->written[i].monotonic_ns && sample.value == tap->written[i].value &&
            now_ns - tap->written[i].monotonic_ns < REPEAT_NS)
            continue;
        sheet_row(rows, &sample);
        tap->written[i].value = sample.value;
        tap->written[i].monotonic_ns = now_ns;
    }
}

void follower_write(struct follower *follower, const struct gauge *gauges, uint64_t interval_ns)
{
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t spacing_ns = sheet_spacing_ns(&follower->sheet, interval_ns);
    if (follower->written_ns && now_ns - follower->written_ns < spacing_ns)
        return;
    follower->written_ns = now_ns;
    OUT_STRING(rows, 64 * KIB);
    /* In the order of reading, which is that of time. */
    for (const struct gauge *gauge = gauges; gauge; gauge = gauge->next)
        VECTOR_EACH (struct tap, tap, follower->taps)
            if (tap->gauge == gauge)
                add_rows(&rows, tap, follower->process.origin.monotonic_ns);
    if (rows.size && sheet_append(&follower->sheet, &rows) != 0)
        VECTOR_EACH (struct tap, tap, follower->taps)
            memset(tap->written, 0, sizeof(tap->written));
    if (follower->sheet.fd >= KEPT_DESCRIPTORS)
        sheet_close(&follower->sheet);
}

void follower_close(struct follower *follower, struct gauge **gauges)
{
    sheet_close(&follower->sheet);
    if (follower->lock)
        munmap(follower->lock, 1);
    live_view_close(&follower->control);
    VECTOR_EACH (struct tap, tap, follower->taps)
        gauge_release(gauges, tap->gauge);
    vector_free(&follower->taps);
    free(follower);
}
