/*
 * Keeps the nodes of each executable graph, and the list that they come to. The runtimes demand
 * that only one thread at a time changes a graph, so there is no lock.
 */
#include <string.h>

#include "buffer/pages.h"
#include "hooks/gpu/graphs.h"

#define STALE UINT32_MAX

struct executable {
    uint32_t list; /* or STALE */
    bool has_gaps;
    size_t count;
    size_t next; /* programs change nodes in order, so a search begins here */
    struct graph_node nodes[];
};

static size_t size_for(size_t count)
{
    return sizeof(struct executable) + count * sizeof(struct graph_node);
}

static struct executable *find(const struct function *function, uint64_t handle)
{
    return (struct executable *)handle_map_first(&vendor_of(function)->executables, handle);
}

void gpu_executable_forget(const struct function *function, uint64_t handle)
{
    struct handle_value known;
    if (handle_map_release(&vendor_of(function)->executables, handle, &known))
        pages_unmap((void *)known.first, size_for(((struct executable *)known.first)->count));
}

void gpu_executable_fill(const struct invocation *invocation, const struct function *function,
                         uint64_t handle)
{
    gpu_executable_forget(function, handle);
    struct vector nodes = {0};
    bool is_known = gpu_graph_list_nodes(invocation, function, argument(invocation, 2), &nodes);
    size_t count = VECTOR_COUNT(nodes, struct graph_node);
    struct executable *executable = is_known ? pages_map(size_for(count)) : NULL;
    if (executable) {
        *executable = (struct executable){
            STALE, gpu_graph_has_gaps(function, argument(invocation, 2)), count, 0};
        if (count)
            memcpy(executable->nodes, nodes.data, nodes.size);
        handle_map_create(&vendor_of(function)->executables, handle,
                          (struct handle_value){(uintptr_t)executable, 0});
        gpu_executable_list(function, handle);
    }
    vector_free(&nodes);
}

/* By halves, so that a change of one node makes few new pairs. */
/* NOLINTNEXTLINE(misc-no-recursion): at most 64 deep */
static uint32_t join_nodes(const struct graph_node *nodes, size_t count)
{
    if (count <= 1)
        return count && !nodes->is_disabled ? nodes->list : work_list_empty();
    uint32_t first = join_nodes(nodes, count / 2);
    return work_list_join(first, join_nodes(nodes + count / 2, count - count / 2));
}

/* A graph with another inside it is numbered anew. */
static NEVER_INLINE uint32_t make_list(const struct executable *executable)
{
    struct work_item numbering = {.is_unknown = executable->has_gaps};
    for (size_t i = 0; i < executable->count; i++)
        numbering.is_unknown |= executable->nodes[i].is_compound;
    uint32_t nodes = join_nodes(executable->nodes, executable->count);
    return work_list_join(work_list_of_item(numbering), nodes);
}

uint32_t gpu_executable_list(const struct function *function, uint64_t handle)
{
    struct executable *executable = find(function, handle);
    if (!executable)
        return 0;
    if (UNLIKELY(SHARED_LOAD(executable->list) == STALE))
        SHARED_STORE(executable->list, make_list(executable));
    return SHARED_LOAD(executable->list);
}

static void set_list(struct executable *executable, struct graph_node *node, uint32_t list)
{
    if (node->list != list)
        executable->list = STALE;
    node->list = list;
}

/* The nodes keep the handles of the graph that was instantiated. */
static bool update(const struct invocation *invocation, const struct function *function,
                   struct executable *executable, struct graph_node *nodes, size_t count,
                   uint64_t graph)
{
    struct vector new = {0};
    bool is_alike = gpu_graph_list_nodes(invocation, function, graph, &new) &&
                    VECTOR_COUNT(new, struct graph_node) == count;
    for (size_t i = 0; is_alike && i < count; i++)
        set_list(executable, &nodes[i], VECTOR_ITEMS(new, struct graph_node)[i].list);
    vector_free(&new);
    return is_alike;
}

DECODER(gpu_executable_updated)
{
    struct executable *executable = find(function, argument(invocation, 1));
    if (!executable || !update(invocation, function, executable, executable->nodes,
                               executable->count, argument(invocation, 2)))
        gpu_executable_fill(invocation, function, argument(invocation, 1));
}

/* Null if the node is not ours to know. Then neither is the graph any longer. */
static struct graph_node *find_node(const struct invocation *invocation,
                                    const struct function *function, struct executable **found)
{
    struct executable *executable = *found = find(function, argument(invocation, 1));
    for (size_t left = executable ? executable->count : 0; left; left--) {
        struct graph_node *node = &executable->nodes[executable->next];
        if (node->handle == argument(invocation, 2))
            return node;
        executable->next = executable->next + 1 < executable->count ? executable->next + 1 : 0;
    }
    gpu_executable_forget(function, argument(invocation, 1));
    return NULL;
}

DECODER(gpu_executable_node_set)
{
    uint64_t child;
    struct work_item item = gpu_node_describe(invocation, function, &child);
    struct executable *executable;
    struct graph_node *node = find_node(invocation, function, &executable);
    if (node && !child)
        set_list(executable, node, gpu_node_changed(node->list, item));
    else if (node && !update(invocation, function, executable, node + 1, node->inner, child))
        gpu_executable_forget(function, argument(invocation, 1));
}

DECODER(gpu_executable_node_enabled)
{
    struct executable *executable;
    struct graph_node *node = find_node(invocation, function, &executable);
    bool is_disabled = !(uint32_t)argument(invocation, 3);
    if (!node || node->is_disabled == is_disabled)
        return;
    node->is_disabled = is_disabled;
    executable->list = STALE;
}
