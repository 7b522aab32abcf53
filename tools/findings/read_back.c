/* read-back: a small copy to the host, or a hidden wait, that empties the device again and again.
 */
#include "tools/findings/rule.h"

enum { SMALL_READ, HIDDEN_WAIT };

static void see(const struct event *event, void *of_lane, void *of_process)
{
    const struct halt *halt = &event->lane->halt;
    if (!event->ends_halt)
        return;
    bool has_read = halt->reads && halt->launches && halt->read_bytes <= SMALL_COPY_BYTES;
    if (!has_read && (halt->reads || !halt->is_hidden))
        return;
    fix_removes_halt(event, READ_BACK);
    struct spot place = has_read ? event->lane->last_read : halt->place;
    place.after = event->lane->last_kernel;
    struct sighting *sighting =
        sighting_at(event, READ_BACK, has_read ? SMALL_READ : HIDDEN_WAIT, place);
    amounts_add(&sighting->amounts,
                (struct amounts){1, halt->read_bytes, halt->blocked_ns, halt->blocked_ns, 0});
    sighting->may_save_nothing |= halt->is_inferred && !event->process->is_timed;
    /* A pool's thread has no line. The one that asked for the value has it as its wait ends. */
    if (halt->is_inferred && !place.stack) {
        struct period end = halt->time;
        end.start_ns += (end.end_ns - end.start_ns) / 4 * 3;
        sighting_sample(event, sighting, end);
        sighting->is_library_wait = true;
    }
}

static void describe(struct out *out, const struct amounts *sum, const struct sighting *largest)
{
    out_format(out, "the host waits %s times for all its kernels, ",
               readable_count(sum->count).text);
    if (largest->key == SMALL_READ)
        out_format(out, "to read %s", readable_bytes(sum->bytes / sum->count).text);
    else
        out_text(out, "in order to upload or free memory");
    out_text(out, ", and the device then has no work");
}

const struct rule rule_read_back = {
    .name = "read-back",
    .advice = "Leave values on the device and read them less often, or copy without waiting.",
    .goes_by = GOES_BY_ALL_WORK | GOES_BY(SYNC),
    .roles = ROLES_OF_WORK,
    .see = see,
    .least_count = 8,
    .least_percent = 5,
    .describe = describe,
};
