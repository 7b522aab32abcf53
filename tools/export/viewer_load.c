/* Words the warning about a timeline's size. */
#include "tools/export/viewer_load.h"

#include "tools/base/messages.h"
#include "tools/base/units.h"

/* As a flag takes it: in a unit that loses under a microsecond. */
static void out_time(struct out *out, uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(units) && (ns % 1000 == 0 || (!unit && ns >= MILLION)); unit++)
        ns /= 1000;
    out_format(out, "%lu%s", ns, units[unit]);
}

/* A power of ten that few enough slices reach. */
static uint64_t fitting_duration_ns(const struct viewer_load *load)
{
    size_t bits = COUNT_OF(load->by_bits) - 1;
    for (uint64_t longer = 0; bits && (longer += load->by_bits[bits]) <= load->fitting;)
        bits--;
    uint64_t ns = 1;
    while (!(ns >> LESSER(bits, 59)))
        ns *= 10;
    return ns;
}

void viewer_load_warn(const struct viewer_load *load, const struct out *out,
                      const struct selection *selection)
{
    if (load->slices == load->fitting)
        return;
    OUT_STRING(flags, 128);
    out_text(&flags, "--from ");
    out_time(&flags, selection->from_ns);
    out_text(&flags, " --to ");
    out_time(&flags, GREATER(load->full_ns, selection->from_ns));
    out_text(&flags, ", or --min-duration ");
    out_time(&flags, fitting_duration_ns(load));
    say("warning: %s slices in %s may be too much for a viewer in a browser; to cut them to "
        "size, use %s",
        readable_count(load->slices).text, readable_bytes(out->flushed + out->size).text,
        out_string(&flags));
}
