/* Writes one row for each range and mark, and one for each tensor of an operator. */
#include "dump/read/annotations.h"
#include "dump/read/operators.h"
#include "dump/results/results.h"

#define RANGE_COLUMNS "tid,name,start_ns,end_ns,duration_ns,depth,kind,domain,unclosed"
#define OPERATOR_COLUMNS                                                                           \
    "id,model,step,name,type,role,index,dtype,format,shape,tid,start_ns,end_ns,duration_ns"

/* More than all the numbers of a row. */
#define ROW_ROOM 256

static char *put_times(char *at, const struct annotation *annotation)
{
    at = put_number(put_comma(at), annotation->start_ns);
    at = put_number(put_comma(at), annotation->end_ns);
    return put_number(put_comma(at), annotation->end_ns - annotation->start_ns);
}

static void end_row(struct out *out, const struct selection *selection, const struct trace *trace)
{
    if (selection->count > 1) {
        out_text(out, ",");
        out_csv(out, trace->name);
    }
    out_advance(out, put_bytes(out_reserve(out, 1), "\n", 1));
}

static void write_range(struct out *out, const struct annotation *range)
{
    out_advance(out, put_comma(put_number(out_reserve(out, ROW_ROOM), range->tid)));
    out_csv(out, annotation_name(range));
    char *at = put_number(put_comma(put_times(out_reserve(out, ROW_ROOM), range)), range->depth);
    out_advance(out, stpcpy(at, range->kind == ANNOTATION_RANGE  ? ",range,"
                                : range->kind == ANNOTATION_MARK ? ",mark,"
                                                                 : ",async,"));
    if (range->detail)
        out_csv(out, trace_label(range->trace, range->detail));
    out_advance(out, put_bytes(out_reserve(out, 2), range->is_unclosed ? ",1" : ",0", 2));
}

int ranges_write_csv(struct out *out, const struct selection *selection)
{
    out_text(out, selection->count > 1 ? RANGE_COLUMNS ",trace\n" : RANGE_COLUMNS "\n");
    struct annotations annotations;
    struct trace_set set = selection_traces(selection);
    annotations_open(&annotations, &set);
    annotations.tells_depths = true;
    uint64_t read = 0;
    for (const struct annotation *each; selection_goes_on(selection, out, ++read) &&
                                        (each = annotations_next(&annotations)) &&
                                        each->start_ns <= selection->to_ns;) {
        if ((!annotation_is_range(each) && each->kind != ANNOTATION_MARK) ||
            !selection_admits(selection, each->start_ns, each->end_ns - each->start_ns))
            continue;
        write_range(out, each);
        end_row(out, selection, each->trace);
    }
    return annotations_close(&annotations);
}

static void write_text(struct out *out, const char *text)
{
    out_csv(out, text);
    out_advance(out, put_comma(out_reserve(out, 1)));
}

static void write_number(struct out *out, bool is_known, uint64_t number)
{
    char *at = out_reserve(out, ROW_ROOM);
    out_advance(out, put_comma(is_known ? put_number(at, number) : at));
}

/* One without tensors has a row too. */
static void write_operator(struct out *out, const struct selection *selection,
                           const struct annotation *annotation, uint64_t id)
{
    struct description description;
    description_open(&description, trace_label(annotation->trace, annotation->detail));
    struct tensor tensor = {"", 0, "", "", ""};
    description_next(&description, &tensor);
    do {
        write_number(out, true, id);
        write_text(out, trace_string(annotation->trace, annotation->model));
        write_number(out, annotation->step, annotation->step);
        write_text(out, annotation_name(annotation));
        write_text(out, description.type);
        write_text(out, tensor.role);
        write_number(out, *tensor.role, tensor.index);
        write_text(out, tensor.dtype);
        write_text(out, tensor.format);
        write_text(out, tensor.shape);
        out_advance(out,
                    put_times(put_number(out_reserve(out, ROW_ROOM), annotation->tid), annotation));
        end_row(out, selection, annotation->trace);
    } while (description_next(&description, &tensor));
}

int operators_write_csv(struct out *out, const struct selection *selection)
{
    out_text(out, selection->count > 1 ? OPERATOR_COLUMNS ",trace\n" : OPERATOR_COLUMNS "\n");
    struct annotations annotations;
    struct trace_set set = selection_traces(selection);
    annotations_open(&annotations, &set);
    uint64_t id = 0;
    uint64_t read = 0;
    for (const struct annotation *each; selection_goes_on(selection, out, ++read) &&
                                        (each = annotations_next(&annotations)) &&
                                        each->start_ns <= selection->to_ns;) {
        id += each->kind == ANNOTATION_OPERATOR;
        if (each->kind == ANNOTATION_OPERATOR &&
            selection_admits(selection, each->start_ns, each->end_ns - each->start_ns))
            write_operator(out, selection, each, id);
    }
    return annotations_close(&annotations);
}
