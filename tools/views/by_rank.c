/* One row for each rank. */
#include "tools/base/messages.h"
#include "tools/ranks/ranks.h"
#include "tools/views/views.h"

static struct cell open_call(const struct rank *rank)
{
    for (size_t i = 0; i < rank->trace_count; i++) {
        const struct trace *trace = rank->traces[i];
        VECTOR_EACH (struct thread_call, open, trace->open)
            return cell_symbol(trace_text(trace, trace_function(trace, open->call.function).name));
    }
    return (struct cell){0};
}

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {
        {"rank", UNIT_ID},         {"host", UNIT_TEXT},        {"pid", UNIT_ID},
        {"processes", UNIT_COUNT}, {"calls", UNIT_COUNT},      {"total_ns", UNIT_NS},
        {"wall_ns", UNIT_NS},      {"collective_ns", UNIT_NS}, {"sync_ns", UNIT_NS},
        {"device_ns", UNIT_NS},    {"differs_in", UNIT_TEXT},  {"excess_ns", UNIT_NS},
        {"in_call", UNIT_TEXT},
    };
    *table = (struct table){.columns = columns, .column_count = COUNT_OF(columns)};
    const struct inputs *inputs = request->analysis->inputs;
    struct ranks ranks;
    ranks_group(&ranks, inputs);
    ranks_compare(&ranks, inputs);
    for (const struct rank *rank = ranks.items; rank < ranks.items + ranks.count; rank++) {
        const struct trace *chief = rank->traces[0];
        const char *differs_in = rank->more.function ? rank->more.function : "(outside calls)";
        struct cell cells[COUNT_OF(columns)] = {
            cell_if(rank->number != NOT_KNOWN, rank->number),
            cell_text(chief->process.host),
            cell_number(chief->process.pid),
            cell_number(rank->trace_count),
            cell_number(rank->calls),
            cell_number(rank->total_ns),
            cell_number(chief->wall_ns - LESSER(chief->from_ns, chief->wall_ns)),
            cell_if(rank->collectives, rank->collective_ns),
            cell_number(rank->sync_ns),
            cell_if(rank->spans, rank->device_ns),
            rank->more.ns ? cell_text(differs_in) : (struct cell){0},
            cell_if(rank->more.ns, rank->more.ns),
            open_call(rank),
        };
        must(table_add(table, cells));
    }
    ranks_free(&ranks);
    return 0;
}

static bool is_of_interest(const struct view_request *request)
{
    return request->analysis->inputs->count > 1;
}

const struct view view_rank = {"rank", .table = make_table, .page_order = 9,
                               .is_of_interest = is_of_interest, .keep_by = "excess_ns"};
