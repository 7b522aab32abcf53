/* What a process's numbers stand for: its functions and its devices. */
#include <stdlib.h>

#include "tools/base/messages.h"
#include "tools/monitor/ledger.h"

static void name_function(struct ledger *ledger, uint64_t id, const char *api, size_t api_length,
                          const char *name, unsigned category)
{
    while (id < FUNCTION_LIMIT && ledger->function_count <= id)
        array_grow(&ledger->functions, &ledger->function_count, sizeof(*ledger->functions));
    if (id >= FUNCTION_LIMIT || ledger->functions[id].text)
        return;
    const char *symbol = strstr(name, "\n_Z");
    size_t length =
        strnlen(name, symbol ? LESSER((size_t)(symbol - name), NAME_MAX_LENGTH) : NAME_MAX_LENGTH);
    char *text = must_have(malloc(api_length + length + 2));
    utf8_repair(text, api, api_length);
    utf8_repair(text + api_length + 1, name, length);
    ledger->functions[id] = (struct ledger_function){text, category % CATEGORY_COUNT, NULL};
}

struct ledger_device *ledger_device(const struct ledger *ledger, uint64_t ordinal)
{
    for (size_t i = 0; i < ledger->device_count; i++)
        if (ledger->devices[i].described.ordinal == ordinal)
            return &ledger->devices[i];
    return NULL;
}

/* A runtime and its driver may both describe a device, and one of them may know more. */
static void name_device(struct ledger *ledger, const struct device *described)
{
    struct ledger_device *device = ledger_device(ledger, described->ordinal);
    if (!device && described->ordinal < DEVICE_LIMIT)
        device = array_grow(&ledger->devices, &ledger->device_count, sizeof(*device));
    if (device && (!*device->described.api || (!*device->described.bus && *described->bus)))
        device->described = *described;
}

void ledger_take_names(struct ledger *ledger, struct name_list *names)
{
    struct device device;
    for (const struct name *name; (name = name_list_next(names));) {
        const char *space = name->kind == NAME_FUNCTION ? strchr(name->text, ' ') : NULL;
        if (space)
            name_function(ledger, name->id, name->text, (size_t)(space - name->text), space + 1,
                          name->category & ~NAME_WITHOUT_STATUS);
        if (name->kind == NAME_DEVICE && device_parse(&device, name->text))
            name_device(ledger, &device);
    }
}

void ledger_take_names_of(struct ledger *ledger, const struct trace *trace)
{
    for (size_t id = 0; id < VECTOR_COUNT(trace->functions, struct trace_function); id++) {
        struct trace_function function = trace_function(trace, id);
        const char *api = trace_text(trace, function.api);
        if (function.name)
            name_function(ledger, id, api, strlen(api), trace_text(trace, function.name),
                          function.category);
    }
    struct device device;
    for (size_t position = 0; trace_next_device(trace, &position, &device);)
        name_device(ledger, &device);
}

static bool is_named(const struct ledger *ledger, uint32_t id)
{
    return id < ledger->function_count && ledger->functions[id].text;
}

struct board_function *ledger_function_row(struct ledger *ledger, uint32_t id)
{
    if (!ledger->board->has_functions || !is_named(ledger, id))
        return NULL;
    struct ledger_function *function = &ledger->functions[id];
    if (!function->row)
        function->row = board_function(ledger->board, function->text,
                                       strchr(function->text, '\0') + 1, function->category);
    return function->row;
}

const char *ledger_function_name(const struct ledger *ledger, uint32_t id)
{
    return is_named(ledger, id) ? strchr(ledger->functions[id].text, '\0') + 1 : NULL;
}

bool ledger_knows_functions(const struct ledger *ledger, const struct tally *totals)
{
    for (size_t i = 1; i <= totals->cells->last; i++) {
        const struct tally_cell *cell = &totals->cells->cell[i];
        uint32_t outer = cell_part(cell) >= SHARE_PART ? share_of_part(cell_part(cell)).outer : 0;
        if (!is_named(ledger, cell_function(cell)) ||
            (outer && outer < FUNCTION_LIMIT && !is_named(ledger, outer)))
            return false;
    }
    return true;
}

void ledger_free(struct ledger *ledger)
{
    for (size_t id = 0; id < ledger->function_count; id++)
        free(ledger->functions[id].text);
    free(ledger->functions);
    free(ledger->devices);
    free(ledger->lines);
    *ledger = (struct ledger){ledger->board, .process = ledger->process};
}
