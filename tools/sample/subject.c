/* Samples the threads that are outside any call, and thins the samples out as they grow. */
#include "tools/sample/subject.h"

#include <stdlib.h>

#include "buffer/ring.h"

#define SAMPLE_LIMIT 8192
#define PLACE_LIMIT 4096

/* These are never thinned, so that a long job still has its start-up. */
#define FIRST_SAMPLES 2048

/* Of the places, so many are left for where threads hang. */
#define PLACES_FOR_LATEST 512

/* A thread that has been so long without a call may hang. */
#define HANG_NS 1000000000U

struct quiet_thread {
    uint64_t ring_state;
    uint64_t since_ns;
    struct host_sample latest; /* its time is 0 while the thread makes calls */
};

/* UINT32_MAX if there is no room. */
static uint32_t number_place(struct subject *subject, const struct remote_place *seen, size_t limit)
{
    const char *const texts[] = {seen->file, seen->function, seen->callee};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = slot_of(hash, 64) ^ object_checksum(texts[i], strlen(texts[i]));
    uint64_t known = map_get(&subject->places, hash | 1, seen->line);
    size_t count = VECTOR_COUNT(subject->samples.places, struct host_place);
    if (known || count >= limit)
        return (uint32_t)(known - 1);
    *map_at(&subject->places, hash | 1, seen->line) = count + 1;
    *VECTOR_ADD(subject->samples.places, struct host_place) = (struct host_place){
        set_text(&subject->texts, seen->file), set_text(&subject->texts, seen->function),
        set_text(&subject->texts, seen->callee), seen->line};
    return (uint32_t)count;
}

/* At random, since every second sample of a loop or of two threads may be alike. */
static void keep_sample(struct subject *subject, struct sampling *sampling,
                        struct host_sample sample)
{
    struct vector *samples = &subject->samples.samples;
    if ((uint64_t)nrand48(sampling->random) % ((uint64_t)1 << subject->thinnings))
        return;
    sample.weight_ns <<= subject->thinnings;
    subject->has_changed = true;
    *VECTOR_ADD(*samples, struct host_sample) = sample;
    if (VECTOR_COUNT(*samples, struct host_sample) < SAMPLE_LIMIT)
        return;
    struct host_sample *all = VECTOR_ITEMS(*samples, struct host_sample);
    size_t kept = FIRST_SAMPLES;
    for (size_t i = kept; i < SAMPLE_LIMIT; i++) {
        all[kept] = all[i];
        all[kept].weight_ns *= 2;
        kept += nrand48(sampling->random) >> 30;
    }
    samples->size = kept * sizeof(*all);
    subject->thinnings += subject->thinnings < 30;
}

static void sample_thread(struct subject *subject, struct sampling *sampling,
                          const struct python_directory *directory, size_t number,
                          uint64_t weight_ns)
{
    const struct python_thread *thread = &directory->threads[number];
    struct quiet_thread *quiet = VECTOR_AT(subject->quiet, struct quiet_thread, number);
    struct remote_place place;
    uint64_t now_ns = clock_monotonic_ns();
    struct host_sample sample = {.time_ns = now_ns, weight_ns, (uint32_t)thread->tid};
    if (!remote_read_place(subject->pid, &directory->layout, thread, &sampling->owners, &place) ||
        !(sample.state = remote_read_state(subject->pid, thread->tid))) {
        /* Another thread may have ended, but the main one's frames go only with the process. */
        quiet->latest.time_ns = number ? 0 : quiet->latest.time_ns;
        /* Otherwise the last lines that it ran would be given all of the interpreter's end. */
        sample.state = 'R';
        sample.place =
            number ? UINT32_MAX : number_place(subject, &(struct remote_place){0}, PLACE_LIMIT);
        if (sample.place != UINT32_MAX)
            keep_sample(subject, sampling, sample);
        return;
    }
    bool may_hang = now_ns - quiet->since_ns >= HANG_NS && quiet->latest.time_ns;
    sample.place = number_place(subject, &place, PLACE_LIMIT - (may_hang ? 0 : PLACES_FOR_LATEST));
    quiet->latest = sample;
    quiet->latest.weight_ns = now_ns - quiet->since_ns;
    subject->has_changed = true;
    if (sample.place != UINT32_MAX)
        keep_sample(subject, sampling, sample);
}

bool subject_look(struct subject *subject, struct sampling *sampling)
{
    struct python_directory directory;
    struct remote_calls calls[PYTHON_THREADS_LISTED];
    if (!remote_read_directory(subject->pid, subject->directory, &directory) ||
        (subject->trace_id && directory.trace_id != subject->trace_id))
        return false;
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t weight_ns = subject->has_threads ? now_ns - subject->looked_ns : 0;
    subject->looked_ns = now_ns;
    subject->trace_id = directory.trace_id;
    subject->has_threads = directory.count;
    if (!remote_read_calls(subject->pid, &directory, calls))
        return true;
    uint64_t now = clock_now();
    for (size_t i = 0; i < directory.count; i++) {
        struct quiet_thread *quiet = VECTOR_AT(subject->quiet, struct quiet_thread, i);
        if (calls[i].state != quiet->ring_state || !quiet->since_ns) {
            subject->has_changed |= quiet->latest.time_ns > 0;
            *quiet = (struct quiet_thread){.ring_state = calls[i].state, now_ns};
        }
        if (directory.threads[i].state && weight_ns && !state_open(calls[i].state) &&
            now >= calls[i].last_start + sampling->quiet_ticks)
            sample_thread(subject, sampling, &directory, i, weight_ns);
    }
    return true;
}

void subject_write(struct subject *subject)
{
    if (!subject->folder || !subject->has_changed)
        return;
    subject->samples.latest.size = 0;
    VECTOR_EACH (const struct quiet_thread, quiet, subject->quiet)
        if (quiet->latest.time_ns && quiet->latest.place != UINT32_MAX)
            *VECTOR_ADD(subject->samples.latest, struct host_sample) = quiet->latest;
    subject->has_changed = host_samples_write(&subject->samples, subject->folder) != 0;
}

void subject_free(struct subject *subject)
{
    host_samples_free(&subject->samples);
    set_free(&subject->texts);
    map_free(&subject->places);
    vector_free(&subject->quiet);
    free(subject->folder);
}
