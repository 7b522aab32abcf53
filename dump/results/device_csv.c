/* Writes one row for each kernel, copy and fill as it ran. */
#include "dump/read/calls.h"
#include "dump/results/results.h"

#define COLUMNS "id,device,stream,category,name,start_ns,end_ns,duration_ns,bytes"

/* More than all the numbers of a row. */
#define ROW_ROOM 256

static void write_row(struct out *out, const struct timed_row *timed,
                      const struct device_span *work)
{
    struct row row;
    row_unpack(&row, &timed->stored);
    enum category category = row_take_work(&row, work);
    const struct call *call = &row.call;
    char *at = out_reserve(out, ROW_ROOM);
    at = put_comma(timed->id ? put_number(at, timed->id) : at);
    at = put_field(put_field(at, call, FIELD_DEVICE), call, FIELD_STREAM);
    at = stpcpy(at, category_words[category]);
    out_advance(out, put_comma(at));
    out_csv(out, trace_work_name(row.trace, call->function, call_get(call, FIELD_KERNEL, 0)));
    at = put_comma(put_number(put_comma(out_reserve(out, ROW_ROOM)), work->start_ns));
    at = put_comma(put_number(at, work->start_ns + work->duration_ns));
    at = put_comma(put_number(at, work->duration_ns));
    out_advance(out, put_field(at, call, FIELD_BYTES) - 1);
}

int device_write_csv(struct out *out, const struct selection *selection)
{
    out_text(out, selection->count > 1 ? COLUMNS ",trace\n" : COLUMNS "\n");
    struct timed_rows rows;
    struct trace_set set = selection_traces(selection);
    timed_rows_open(&rows, &set, true);
    struct timed_row timed;
    for (uint64_t read = 1;
         selection_goes_on(selection, out, read) && timed_rows_next(&rows, &timed) &&
         timed.stored.start_ns <= selection->to_ns;
         read++) {
        VECTOR_EACH (struct device_span, work, rows.work) {
            if (!selection_admits_span(selection, work, timed.stored.start_ns))
                continue;
            write_row(out, &timed, work);
            if (selection->count > 1) {
                out_text(out, ",");
                out_csv(out, timed.stored.trace->name);
            }
            out_text(out, "\n");
        }
        rows.work.size = 0;
    }
    return timed_rows_close(&rows);
}
