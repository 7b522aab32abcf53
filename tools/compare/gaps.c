/* Reads the gaps off each trace, and words them. */
#include "tools/compare/gaps.h"

#include "dump/read/annotations.h"
#include "preload/options/glob.h"
#include "tools/input/paused.h"
#include "tools/input/unknown_calls.h"
#include "tools/ranks/ranks.h"

static const char *const descriptions[] = {
    "is damaged or cut short",
    "was recorded at level totals, which keeps no single calls",
    "dropped the rows of some calls",
    "dropped some ranges",
    "was recorded without --device-time",
    "dropped the rows of some device times",
    "lacks some device times",
    "is still running",
    "did not exit cleanly",
    "exited with a status other than 0",
    "was paused for part of the time",
    "lists as unseen: ",
    "lacks the traces of some ranks",
    "left out calls by function, category, device or model",
    "has a process that stayed paused; start it too, or name only the traces to judge",
};

/* A sentence that is not listed is taken to be about calls. */
static unsigned gap_of_unseen(const char *sentence)
{
    static const struct {
        const char *pattern;
        unsigned gap;
    } kinds[] = {
        {"", 0},
        {"the outer frames of stacks *", 0},
        {"* stacks of *calls*", 0},
        {"a call could not be traced to *", 0},
        {"device times for *", GAP_UNCOLLECTED},
        {"* ranges nested more than *", GAP_DROPPED_RANGES},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (glob_matches(kinds[i].pattern, sentence))
            return kinds[i].gap;
    return GAP_UNSEEN;
}

static unsigned gap_if(bool is_so, enum gap gap)
{
    return is_so ? gap : 0;
}

static unsigned gaps_of(const struct trace *trace)
{
    const struct ending *ending = &trace->ending;
    bool has_rows = trace->process.level >= LEVEL_CALLS;
    unsigned gaps = gap_if(trace->damaged_bytes, GAP_DAMAGED) | gap_if(!has_rows, GAP_NO_ROWS) |
                    gap_if(trace_dropped(trace), GAP_DROPPED_CALLS) |
                    gap_if(annotations_dropped(trace), GAP_DROPPED_RANGES) |
                    gap_if(!trace->process.device_time, GAP_NO_DEVICE_TIME) |
                    gap_if(has_rows && trace->span_rows < trace->spans, GAP_DROPPED_SPANS) |
                    gap_if(trace_uncollected(trace), GAP_UNCOLLECTED) |
                    gap_if(trace->is_running, GAP_RUNNING) |
                    gap_if(!trace->is_running && !ending->clean, GAP_UNCLEAN) |
                    gap_if(ending->status && ending->status != NOT_KNOWN, GAP_FAILED) |
                    gap_if(trace->was_paused, GAP_PAUSED) |
                    gap_if(trace_stayed_paused(trace), GAP_PAUSED_WORKER) |
                    gap_if(trace->narrowed, GAP_FILTERED);
    VECTOR_EACH (uint32_t, offset, trace->unseen)
        gaps |= gap_of_unseen(trace_text(trace, *offset));
    return gaps;
}

unsigned gaps_find(const struct inputs *inputs)
{
    inputs = inputs_whole(inputs);
    unsigned gaps = gap_if(unknown_calls_exist(inputs), GAP_DAMAGED) |
                    gap_if(inputs->has_searched && !ranks_are_all_there(inputs, 0), GAP_RANKS);
    for (size_t i = 0; i < inputs->count; i++)
        gaps |= gaps_of(&inputs->traces[i]);
    /* Recording only some ranks is a choice that people make. */
    VECTOR_EACH (struct trace, trace, inputs->paused)
        gaps |= trace->process.rank == NOT_KNOWN ? GAP_PAUSED_WORKER : GAP_RANKS;
    return gaps;
}

void gaps_describe(struct out *out, const struct inputs *inputs, unsigned gaps)
{
    int number = __builtin_ctz(gaps);
    out_text(out, descriptions[number]);
    if (1 << number == GAP_DAMAGED && unknown_calls_exist(inputs)) {
        out_text(out, ": it ");
        unknown_calls_describe(out, inputs);
    }
    for (size_t i = 0; i < inputs->count && 1 << number == GAP_UNSEEN; i++)
        VECTOR_EACH (uint32_t, offset, inputs->traces[i].unseen) {
            const char *sentence = trace_text(&inputs->traces[i], *offset);
            if (gap_of_unseen(sentence) == GAP_UNSEEN) {
                out_text(out, sentence);
                return;
            }
        }
}
