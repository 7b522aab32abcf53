/* Sentences do not fit in a table's columns, so each finding has its own lines. */
#include "tools/findings/text.h"

#include "tools/base/render.h"
#include "tools/base/units.h"

void findings_write(struct out *out, const struct vector *findings, size_t count, size_t advised)
{
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = &VECTOR_ITEMS(*findings, struct finding)[i];
        out_format(out, "%zu. ", i + 1);
        out_style(out, STYLE_BOLD);
        out_text(out, finding->rule);
        out_style(out, STYLE_PLAIN);
        if (finding->saving_ns)
            out_format(out, " (saves %s %s)", finding_is_upper_bound(finding) ? "up to" : "about",
                       readable_time(finding->saving_ns).text);
        out_text(out, " at ");
        out_printable(out, finding->where);
        out_text(out, ": ");
        out_printable(out, finding->evidence);
        if (i < advised)
            out_format(out, "\n   %s%s", finding->advice,
                       finding_is_upper_bound(finding) ? " First check with --device-time." : "");
        out_text(out, "\n");
    }
}

void findings_write_all(struct out *out, const struct vector *findings)
{
    if (!findings->size)
        out_text(out, "No findings.\n");
    findings_write(out, findings, VECTOR_COUNT(*findings, struct finding), SIZE_MAX);
}
