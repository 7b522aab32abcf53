/* Writes one row for each kernel, copy and fill as it ran. */
#include "dump/read/timed_rows.h"
#include "dump/results/results.h"

#define COLUMNS "id,device,stream,category,name,start_ns,end_ns,duration_ns,bytes"

/* More than all the numbers of a row. */
#define ROW_ROOM 256

static void write_row(struct out *out, const struct timed_row *timed)
{
    const struct call *call = &timed->row->call;
    char *at = out_reserve(out, ROW_ROOM);
    at = put_comma(timed->id ? put_number(at, timed->id) : at);
    at = put_field(put_field(at, call, FIELD_DEVICE), call, FIELD_STREAM);
    at = stpcpy(at, category_words[trace_function(timed->row->trace, call->function).category]);
    out_advance(out, put_comma(at));
    out_csv(out, row_work_name(timed->row));
    at = put_comma(put_number(put_comma(out_reserve(out, ROW_ROOM)), timed->span_start_ns));
    at = put_comma(put_number(at, timed->span_start_ns + timed->span_ns));
    at = put_comma(put_number(at, timed->span_ns));
    out_advance(out, put_field(at, call, FIELD_BYTES) - 1);
}

int device_write_csv(struct out *out, const struct selection *selection)
{
    size_t count = selection->count;
    out_text(out, count > 1 ? COLUMNS ",trace\n" : COLUMNS "\n");
    struct timed_rows rows;
    timed_rows_open(&rows, selection->traces, count, selection->progress);
    uint64_t read = 0;
    for (const struct timed_row *timed;
         selection_goes_on(selection, out, ++read) && (timed = timed_rows_next(&rows));) {
        if (timed->row->start_ns > selection->to_ns)
            break;
        if (!timed->has_span || !selection_admits(selection, timed->span_start_ns, timed->span_ns))
            continue;
        write_row(out, timed);
        if (count > 1) {
            out_text(out, ",");
            out_csv(out, timed->row->trace->name);
        }
        out_text(out, "\n");
    }
    return timed_rows_close(&rows);
}
