/* Writes one row for each frame of each stack. */
#include "dump/read/stacks.h"
#include "dump/results/results.h"

#define COLUMNS "stack,frame,module,offset,symbol,file,line"

static void write_frame(struct out *out, const struct selection *selection,
                        const struct trace *trace, const struct frame_names *names, uint64_t frame)
{
    const char *module = module_of(trace, frame);
    struct frame_place place = {names, frame_name(names, frame), "", 0};
    OUT_STRING(function, NAME_MAX_LENGTH + 1);
    if (module_frame_kind(module) == FRAME_SCRIPT) {
        out_text(out, ",,");
        place = (struct frame_place){names, script_function(&function, module), module_path(module),
                                     frame_offset(frame)};
    } else {
        out_csv(out, module_path(module));
        out_format(out, ",0x%lx,", frame_offset(frame));
        if (selection->locate && trace->process.level == LEVEL_STACKS)
            selection->locate(trace, frame, &place);
    }
    out_csv(out, place.symbol);
    out_text(out, ",");
    out_csv(out, place.file);
    out_text(out, ",");
    if (place.line)
        out_format(out, "%lu", place.line);
}

static int write_trace(struct out *out, const struct selection *selection,
                       const struct trace *trace)
{
    bool names_trace = selection->count > 1;
    struct frame_names names;
    int error = frame_names_load(&names, trace);
    for (size_t stack = 1; stack < VECTOR_COUNT(trace->stacks, uint32_t) && !error &&
                           selection_goes_on(selection, out, stack);
         stack++) {
        uint64_t frames[STACK_DEPTH];
        size_t count = stack_read(trace, stack, frames);
        for (size_t i = 0; i < count; i++) {
            out_format(out, "%zu,%zu,", stack, i);
            write_frame(out, selection, trace, &names, frames[i]);
            if (names_trace) {
                out_text(out, ",");
                out_csv(out, trace->name);
            }
            out_text(out, "\n");
        }
    }
    frame_names_free(&names);
    return error;
}

int stacks_write_csv(struct out *out, const struct selection *selection)
{
    bool is_merged = selection->count > 1;
    out_text(out, is_merged ? COLUMNS ",trace\n" : COLUMNS "\n");
    int error = 0;
    for (size_t i = 0; i < selection->count && !error; i++)
        error = write_trace(out, selection, &selection->traces[i]);
    return error;
}
