/* Follows Level Zero's graphs from their capture on immediate lists to their executions. */
#include "hooks/gpu/models.h"
#include "hooks/level_zero/decoders.h"
#include "hooks/work_lists.h"

struct captures level_zero_captures;

static struct handle_map graphs;  /* executable or not: {its list, its name if it has one} */
static struct handle_map targets; /* a capture: {the graph that it was told to fill} */
static struct handle_map paused;  /* a capture: {1} */

bool level_zero_is_captured(uint64_t stream)
{
    uint64_t capture = captures_of_stream(&level_zero_captures, stream);
    return capture && !handle_map_first(&paused, capture);
}

/* A graph's handle joins its capture as an event does, so that a pause can find that. */
DECODER(level_zero_capture_begun)
{
    level_zero_number_list(invocation);
    captures_begin(&level_zero_captures, invocation);
    if (!function->at[0])
        return;
    uint64_t graph = argument(invocation, function->at[0]);
    captures_signal(&level_zero_captures, invocation->call, graph);
    handle_map_create(&targets, captures_of_call(&level_zero_captures, invocation->call),
                      (struct handle_value){graph, 0});
}

DECODER(level_zero_graph_told)
{
    captures_signal(&level_zero_captures, invocation->call, argument_written(invocation, 2));
}

DECODER(level_zero_capture_paused)
{
    handle_map_create(&paused, captures_of_event(&level_zero_captures, argument(invocation, 1)),
                      (struct handle_value){1, 0});
}

DECODER(level_zero_capture_resumed)
{
    handle_map_forget(&paused, captures_of_event(&level_zero_captures, argument(invocation, 1)));
}

DECODER(level_zero_capture_ended)
{
    uint64_t capture = captures_of_call(&level_zero_captures, invocation->call);
    uint64_t graph = argument_written(invocation, function->at[0]);
    handle_map_create(
        &graphs, graph ? graph : handle_map_first(&targets, capture),
        (struct handle_value){captures_end(&level_zero_captures, invocation->call), 0});
    handle_map_forget(&targets, capture);
    handle_map_forget(&paused, capture);
}

/* A command that waits for a captured event is captured itself, and its list from then on. */
DECODER(level_zero_appended)
{
    struct captures *captures = &level_zero_captures;
    struct call *call = invocation->call;
    if (!captures_are_open(captures) || function->arguments == ARGUMENTS_UNKNOWN)
        return;
    unsigned last = function->arguments;
    bool has_both = last >= 4 && function->at[0] != TAKES_NO_EVENTS;
    const uint64_t *awaited =
        has_both || function->role == ROLE_FOLLOW ? argument_pointer(invocation, last) : NULL;
    for (uint32_t i = 0; awaited && i < (uint32_t)argument(invocation, last - 1); i++) {
        uint64_t capture = captures_of_event(captures, awaited[i]);
        if (call_is(call, FLAG_DEFERRED) || !capture || handle_map_first(&paused, capture))
            continue;
        captures_await(captures, call, awaited[i]);
        call_flag(call, FLAG_DEFERRED);
    }
    if ((has_both || function->role == ROLE_RECORD) && call_is(call, FLAG_DEFERRED))
        captures_signal(captures, call, argument(invocation, has_both ? last - 2 : last));
}

DECODER(level_zero_deferred)
{
    uint64_t capture = captures_of_call(&level_zero_captures, invocation->call);
    if (capture)
        work_list_append_call(&level_zero_captures.lists, capture, invocation->call,
                              function->category);
    else
        level_zero_list_add(invocation, function);
}

DECODER(level_zero_graph_instantiated)
{
    struct handle_value graph = {handle_map_first(&graphs, argument(invocation, 1)),
                                 gpu_graph_name()};
    handle_map_create(&graphs, argument_written(invocation, function->at[0]), graph);
    gpu_set_model(invocation->call, graph.second, FLAG_LOADS);
}

DECODER(level_zero_graph_launch)
{
    struct handle_value graph;
    if (!handle_map_get(&graphs, argument(invocation, 2), &graph))
        return;
    gpu_set_model(invocation->call, graph.second, FLAG_EXECUTES);
    work_list_execute(invocation->call, graph.first);
}

DECODER(level_zero_graph_destroy)
{
    struct handle_value graph;
    if (handle_map_release(&graphs, argument(invocation, 1), &graph))
        gpu_set_model(invocation->call, graph.second, 0);
}
