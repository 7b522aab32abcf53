/* Who held each device's memory at its peak. */
#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/views/memory.h"
#include "tools/views/views.h"

#define NAME_WIDTH 60

static struct cell cell_if_given(const char *text)
{
    return text && *text ? cell_text(text_keep(text)) : (struct cell){0};
}

static const char *describe_failures(const struct memory_result *result)
{
    OUT_STRING(text, MESSAGE_SIZE);
    size_t count = 0;
    SET_EACH (const struct device_memory, memory, result->devices) {
        if (!memory->failed_function || count++ >= 8)
            continue;
        out_format(&text, "%sOn device %lu, ", text.size ? "\n" : "",
                   memory->identity.device.ordinal);
        memory_write_failure(&text, memory);
        out_text(&text, ".");
    }
    return text.size ? text_keep(out_string(&text)) : NULL;
}

static int make_table(const struct view_request *request, struct table *table)
{
    static const struct column columns[] = {
        {"device", UNIT_ID},         {"file", UNIT_TEXT},       {"line", UNIT_ID},
        {"caller", UNIT_TEXT},       {"library", UNIT_TEXT},    {"peak_bytes", UNIT_BYTES},
        {"allocations", UNIT_COUNT}, {"percent", UNIT_PERCENT}, {"at_failure_bytes", UNIT_BYTES},
        {"host", UNIT_TEXT},         {"bus", UNIT_TEXT},
    };
    const struct memory_result *result = analysis_result(request->analysis, &memory_analyzer);
    *table = (struct table){columns, COUNT_OF(columns), .footnote = describe_failures(result)};
    bool is_job = request->analysis->is_job;
    SET_EACH (const struct memory_holder, holder, result->holders) {
        const struct device_memory *memory = holder->memory;
        struct cell cells[COUNT_OF(columns)] = {
            cell_number(memory->identity.device.ordinal),
            cell_if_given(holder->file),
            cell_if(holder->line, holder->line),
            cell_symbol(holder->caller),
            cell_if_given(holder->library),
            cell_number(holder->at[AT_PEAK].bytes),
            cell_number(holder->at[AT_PEAK].allocations),
            cell_percent(holder->at[AT_PEAK].bytes, memory->peak_bytes),
            cell_if(memory->failed_function, holder->at[AT_FAILURE].bytes),
            cell_if_given(is_job ? memory->identity.host : NULL),
            cell_if_given(is_job ? memory->identity.device.bus : NULL),
        };
        must(table_add(table, cells));
    }
    return 0;
}

static int check(const struct view_request *request)
{
    return view_check_rows(request, "memory");
}

const struct view view_memory = {"memory", check, &memory_analyzer, make_table, .page_order = 6};

void memory_write_failure(struct out *out, const struct device_memory *memory)
{
    out_symbol(out, memory->failed_function, NAME_WIDTH);
    if (memory->failed_bytes)
        out_format(out, " of %s", readable_bytes(memory->failed_bytes).text);
    out_text(out, " failed");
    if (memory->failed_caller.function) {
        out_text(out, " at ");
        out_source(out, &memory->failed_caller);
    }
    out_format(out, ", with %s held", readable_bytes(memory->bytes_at_failure).text);
}
