/* Names models, and numbers executable graphs. */
#include "hooks/gpu/models.h"

#include <string.h>

#include "buffer/names.h"
#include "hooks/digits.h"
#include "hooks/gpu/graphs.h"

/* A program that instantiates graphs without end must not use up the room for kernels' names. */
#define GRAPH_LIMIT 100000

/* The longest name of a file. */
#define STEM_LIMIT 255

/* The serial number of the model that this thread's call ends. */
static THREAD_LOCAL uint64_t ending;

uint64_t gpu_model_name(const char *stem, uint32_t number)
{
    char text[STEM_LIMIT + sizeof("#") + DIGITS_LIMIT];
    size_t length = strnlen(stem, STEM_LIMIT);
    memcpy(text, stem, length);
    text[length] = '#';
    digits_put(text + length + 1, number, 10, 1);
    return names_add(NAME_STRING, CATEGORY_OTHER, text);
}

void gpu_set_model(struct call *call, uint64_t name, enum call_flag use)
{
    if (!name)
        return;
    call_set(call, FIELD_MODEL, name);
    if (!use || call_is(call, FLAG_DEFERRED))
        return;
    call_flag(call, use);
    if (use == FLAG_EXECUTES)
        call_set(call, FIELD_KERNEL, name);
}

void gpu_model_keep(const struct function *function, uint64_t key, uint64_t name, uint64_t whole)
{
    static _Atomic uint64_t last_serial;
    struct family_map *models = &vendor_of(function)->models;
    struct handle_value known;
    uint64_t serial =
        whole && handle_map_get(&models->members, whole, &known) ? known.second : ++last_serial;
    family_map_create(models, key, (struct handle_value){name, serial});
}

void gpu_model_ends(struct call *call, const struct function *function, uint64_t key)
{
    struct handle_value model = handle_map_value(&vendor_of(function)->models.members, key);
    ending = model.second;
    gpu_set_model(call, model.first, 0);
}

/* Not by its handle, which another thread may have got already. */
DECODER(gpu_model_ended)
{
    if (ending)
        family_map_end(&vendor_of(function)->models, ending);
    ending = 0;
}

uint64_t gpu_graph_name(void)
{
    static _Atomic uint64_t count;
    uint64_t number = ++count;
    return number <= GRAPH_LIMIT ? gpu_model_name("graph", (uint32_t)number)
                                 : names_add(NAME_STRING, CATEGORY_OTHER, "graph#later");
}

/* The layer beneath, if we saw it, has just numbered the same graph. */
DECODER(gpu_graph_numbered)
{
    struct family_map *models = &vendor_of(function)->models;
    uint64_t graph = argument_written(invocation, function->at[0]);
    uint64_t name =
        call_has(invocation->call, FIELD_NESTED) ? handle_map_first(&models->members, graph) : 0;
    if (!name && graph) {
        name = gpu_graph_name();
        gpu_model_keep(function, graph, name, 0);
    }
    gpu_set_model(invocation->call, name, FLAG_LOADS);
}

DECODER(gpu_graph_instantiated)
{
    uint64_t graph = argument_written(invocation, function->at[0]);
    gpu_graph_numbered(invocation, function);
    if (graph && !function->runtime->is_timed_below)
        gpu_executable_fill(invocation, function, graph);
}

static uint64_t graph_of(const struct invocation *invocation, const struct function *function)
{
    return handle_map_first(&vendor_of(function)->models.members, argument(invocation, 1));
}

DECODER(gpu_graph_upload)
{
    gpu_set_model(invocation->call, graph_of(invocation, function), FLAG_LOADS);
}

DECODER(gpu_graph_launch)
{
    gpu_set_model(invocation->call, graph_of(invocation, function), FLAG_EXECUTES);
    work_list_execute(invocation->call, gpu_executable_list(function, argument(invocation, 1)));
}

DECODER(gpu_graph_use)
{
    gpu_set_model(invocation->call, graph_of(invocation, function), 0);
}

DECODER(gpu_graph_destroy)
{
    gpu_model_ends(invocation->call, function, argument(invocation, 1));
    gpu_executable_forget(function, argument(invocation, 1));
}
