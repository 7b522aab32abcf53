/* Divides the traces into parts, and looks up once what their functions are. */
#include "tools/stream/part.h"

#include <stdlib.h>

#include "tools/ranks/ranks.h"

bool host_device_is_same(const struct host_device *one, const struct host_device *other)
{
    const struct device *a = &one->device;
    const struct device *b = &other->device;
    if (strcmp(one->host, other->host) != 0)
        return false;
    if (*a->uuid && *b->uuid)
        return strcmp(a->uuid, b->uuid) == 0;
    if (*a->bus && *b->bus)
        return strcmp(a->bus, b->bus) == 0;
    return a->ordinal == b->ordinal && strcmp(a->api, b->api) == 0;
}

/* `leaders` has for each trace an earlier one of its part, or itself. */
static size_t leader_of(size_t *leaders, size_t trace)
{
    while (leaders[trace] != trace)
        trace = leaders[trace] = leaders[leaders[trace]];
    return trace;
}

static void join(size_t *leaders, size_t one, size_t other)
{
    one = leader_of(leaders, one);
    other = leader_of(leaders, other);
    leaders[GREATER(one, other)] = LESSER(one, other);
}

struct first_use {
    struct host_device device;
    size_t trace;
};

static void join_by_device(size_t *leaders, struct first_use own, struct vector *uses)
{
    VECTOR_EACH (const struct first_use, use, *uses)
        if (host_device_is_same(&use->device, &own.device)) {
            join(leaders, use->trace, own.trace);
            return;
        }
    *VECTOR_ADD(*uses, struct first_use) = own;
}

static bool allocates(const struct trace *trace)
{
    VECTOR_EACH (const struct trace_function, function, trace->functions)
        if (function->role == ROLE_ALLOCATE)
            return true;
    return false;
}

/* Ranks compete for the time of the devices that have their spans, and for the memory of any. */
static void join_by_devices(size_t *leaders, const struct trace *trace, size_t number,
                            struct vector *uses)
{
    struct first_use own = {{.host = trace->process.host}, number};
    const struct tally_cells *cells = trace->span_totals.cells;
    for (const struct tally_cell *cell = cells->cell + 1; cell <= cells->cell + cells->last;
         cell++) {
        uint32_t device = share_of_part(cell_part(cell)).device;
        if (cell_part(cell) < SHARE_PART || !device)
            continue;
        const char *api = trace_text(trace, trace_function(trace, cell_function(cell)).api);
        own.device.device = trace_device(trace, api, device - 1);
        join_by_device(leaders, own, uses);
    }
    for (size_t at = 0; trace_next_device(trace, &at, &own.device.device) && allocates(trace);)
        join_by_device(leaders, own, uses);
}

static size_t *find_leaders(const struct inputs *inputs, enum grouping grouping)
{
    size_t *leaders = must_have(calloc(inputs->count, sizeof(*leaders)));
    if (grouping == GROUP_ALL || (grouping == GROUP_RANKS && !ranks_are_several(inputs)))
        return leaders;
    struct set ranks = {0};
    struct vector uses = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct trace *trace = &inputs->traces[i];
        leaders[i] = i;
        if (grouping == GROUP_NONE)
            continue;
        struct rank_start {
            const char *host;
            size_t trace; /* plus one */
        } *first = set_named(&ranks, trace->process.host, trace->process.rank, sizeof(*first));
        first->trace = first->trace ? first->trace : i + 1;
        join(leaders, first->trace - 1, i);
        join_by_devices(leaders, trace, i, &uses);
    }
    set_free(&ranks);
    vector_free(&uses);
    return leaders;
}

struct vector parts_divide(const struct inputs *inputs, enum grouping grouping)
{
    size_t *leaders = find_leaders(inputs, grouping);
    struct vector order = {0};
    for (size_t i = 0; i < inputs->count; i++)
        must(pairs_add(&order, leader_of(leaders, i), i));
    must(pairs_sort_vector(&order));

    /* The first part's list holds those of all. */
    size_t *chosen = leaders;
    struct trace_set all = trace_set_of(inputs->traces, inputs->count, NULL);
    struct vector parts = {0};
    struct part *part = VECTOR_ADD(parts, struct part);
    *part = (struct part){.traces = {all.traces, chosen, 0, all.origin_unix_ns, NULL}};
    VECTOR_EACH (struct pair, each, order) {
        if (part->traces.count && each->key == each->value) {
            part = VECTOR_ADD(parts, struct part);
            *part = (struct part){.traces = {all.traces, chosen, 0, all.origin_unix_ns, NULL}};
        }
        *chosen++ = each->value;
        part->traces.count++;
        part->rows += all.traces[each->value].rows + all.traces[each->value].annotation_rows;
    }
    vector_free(&order);
    return parts;
}

void parts_free(struct vector *parts)
{
    free((void *)(uintptr_t)VECTOR_ITEMS(*parts, struct part)->traces.chosen);
    vector_free(parts);
}

static void list_functions(struct traced_process *process)
{
    const struct trace *trace = process->trace;
    process->function_count = GREATER(VECTOR_COUNT(trace->functions, struct trace_function), 1);
    process->functions = must_have(calloc(process->function_count, sizeof(struct function_facts)));
    struct map families = {0};
    for (uint32_t id = 0; id < process->function_count; id++) {
        struct trace_function function = trace_function(trace, id);
        char family[DEVICE_API_SIZE];
        device_api(family, trace_text(trace, function.api));
        uint64_t *number = map_at(&families, (uintptr_t)text_keep(family), 0);
        *number = *number ? *number : ++process->family_count;
        process->functions[id] = (struct function_facts){trace_text(trace, function.name),
                                                         trace_text(trace, function.api),
                                                         id,
                                                         (enum category)function.category,
                                                         (enum role)function.role,
                                                         function.traits,
                                                         (uint32_t)*number - 1,
                                                         trace_text(trace, function.symbol)};
    }
    must(families.error);
    map_free(&families);
}

static uint32_t number_rank(struct part *part, const struct traced_process *process)
{
    const struct process *own = &process->trace->process;
    for (const struct traced_process *other = part->processes; other < process; other++)
        if (other->trace->process.rank == own->rank &&
            strcmp(other->trace->process.host, own->host) == 0)
            return other->rank;
    return own->rank == NOT_KNOWN ? NO_ORDINAL : (uint32_t)part->rank_count++;
}

void part_open(struct part *part, bool is_of_job)
{
    part->processes = must_have(calloc(part->traces.count, sizeof(*part->processes)));
    part->rank_count = !is_of_job;
    for (uint32_t i = 0; i < part->traces.count; i++) {
        struct traced_process *process = &part->processes[i];
        process->trace = trace_set_at(&part->traces, i);
        process->number = i;
        process->rank = is_of_job ? number_rank(part, process) : 0;
        process->offset_ns = trace_offset_ns(process->trace, part->traces.origin_unix_ns);
        process->end_ns = process->offset_ns + process->trace->wall_ns;
        process->steady_start_ns =
            process->trace->is_narrowed ? process->offset_ns + process->trace->from_ns : 0;
        process->steady_end_ns = process->end_ns;
        list_functions(process);
    }
}

void part_close(struct part *part)
{
    for (size_t i = 0; i < part->traces.count; i++)
        free(part->processes[i].functions);
    free(part->processes);
    set_free(&part->threads);
    set_free(&part->work_names);
    vector_free(&part->devices);
}
