/* Remembers the item of each node, and asks the runtime which nodes a graph has. */
#include "buffer/pages.h"
#include "hooks/gpu/cuda_structures.h"
#include "hooks/gpu/graphs.h"
#include "hooks/gpu/timer.h"

#define NESTING_LIMIT 32

/* In a node's entry: its list stands for a whole graph that was launched into a capture. */
#define WHOLE_GRAPH ((uint64_t)1 << 32)

/* The key of an entry that says that the graph has gaps. Nodes' handles are even. */
#define GAPS_OF(graph) ((graph) | 1)

static atomic_bool any_may_have_gaps; /* a node was destroyed whose graph we do not know */

/* The node that this thread captured last. */
static THREAD_LOCAL struct {
    uint64_t start; /* of the call */
    uint64_t capture;
    uint64_t node;
    struct handle_value entry;
} captured;

static uintptr_t query(const struct invocation *invocation, const struct function *function,
                       const char *of_cuda, const char *of_hip)
{
    return invocation->linker->sibling(invocation->real,
                                       function->runtime->vendor == VENDOR_AMD ? of_hip : of_cuda);
}

/* Before ROCm 7 every query overwrites HIP's last error, and none can put one back. */
static bool would_hide_error(const struct invocation *invocation, const struct function *function)
{
    const struct linker *linker = invocation->linker;
    if (function->runtime->vendor != VENDOR_AMD)
        return false;
    uintptr_t peek = linker->sibling(invocation->real, hip_events.names[ERROR_PEEK]);
    return peek && ((int (*)(void))peek)() &&
           !linker->sibling(invocation->real, hip_events.names[ERROR_PERSISTS]);
}

struct walk {
    int (*get_nodes)(uint64_t graph, uint64_t *nodes, size_t *count);
    int (*get_type)(uint64_t node, uint32_t *type);
    int (*get_child)(uint64_t node, uint64_t *graph);
    const struct call *call;
    struct vendor *vendor;
    struct vector *nodes;
    uint32_t first_type;      /* 1 before ROCm 5.3 */
    uint32_t first_copy_type; /* of those that only HIP has */
    uint32_t last_copy_type;
};

/* The entry of a node that is gone may have stayed, so the type has the last word. */
static uint32_t list_of_node(const struct walk *walk, uint64_t entry, uint32_t type)
{
    bool is_hip = walk->vendor == &vendors[VENDOR_AMD];
    enum category category =
        type == CUDA_NODE_KERNEL || (!is_hip && type == CUDA_NODE_CONDITIONAL) ? CATEGORY_LAUNCH
        : type == CUDA_NODE_COPY ||
                (is_hip && type >= walk->first_copy_type && type <= walk->last_copy_type)
            ? CATEGORY_MEMCPY
        : type == CUDA_NODE_FILL ? CATEGORY_MEMSET
                                 : CATEGORY_OTHER;
    union work_list known;
    if (category == CATEGORY_OTHER)
        return work_list_empty();
    if (work_list_read(entry, &known) == WORK_ITEM_NUMBERS && known.item.category == category)
        return (uint32_t)entry;
    struct work_item item = work_item_unknown(walk->call, "(a node that was added unseen)");
    return work_list_of_item(
        category == CATEGORY_LAUNCH
            ? item
            : (struct work_item){category, item.function, .stack = item.stack});
}

static bool walk_graph(const struct walk *walk, uint64_t graph, unsigned depth);

/* NOLINTNEXTLINE(misc-no-recursion): graphs nest, up to NESTING_LIMIT */
static bool walk_node(const struct walk *walk, uint64_t handle, unsigned depth)
{
    uint32_t type = 0;
    uint64_t entry = handle_map_first(&walk->vendor->nodes.members, handle);
    if (walk->get_type(handle, &type))
        return false;
    type -= walk->first_type;
    bool is_child = type == CUDA_NODE_GRAPH;
    bool is_whole = is_child && entry & WHOLE_GRAPH;
    struct graph_node node = {handle, is_whole ? (uint32_t)entry : list_of_node(walk, entry, type),
                              .is_compound = is_child || type == CUDA_NODE_CONDITIONAL};
    size_t place = VECTOR_COUNT(*walk->nodes, struct graph_node);
    if (vector_append(walk->nodes, &node, sizeof(node)))
        return false;
    if (!is_child || is_whole)
        return true;
    uint64_t child = 0;
    if (!walk->get_child || walk->get_child(handle, &child) || !walk_graph(walk, child, depth + 1))
        return false;
    VECTOR_ITEMS(*walk->nodes, struct graph_node)
    [place].inner = (VECTOR_COUNT(*walk->nodes, struct graph_node) - place - 1) & 0x3fffffff;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static bool walk_graph(const struct walk *walk, uint64_t graph, unsigned depth)
{
    size_t count = 0;
    if (depth == NESTING_LIMIT || walk->get_nodes(graph, NULL, &count))
        return false;
    if (!count)
        return true;
    struct vector memory = {0};
    uint64_t *handles = vector_grow(&memory, count * sizeof(*handles));
    bool is_known = handles && !walk->get_nodes(graph, handles, &count);
    for (size_t i = 0; is_known && i < count; i++)
        is_known = walk_node(walk, handles[i], depth);
    vector_free(&memory);
    return is_known;
}

/* ROCm 5.3 and 5.5 each numbered the types of nodes anew, and each brought one of these functions.
 */
static void number_hip_types(struct walk *walk, const struct invocation *invocation)
{
    if (invocation->linker->sibling(invocation->real, "hipGraphNodeSetEnabled"))
        return;
    walk->first_type = !invocation->linker->sibling(invocation->real, "hipGraphUpload");
    walk->first_copy_type = walk->first_type ? 8 : 10;
    walk->last_copy_type = walk->first_type ? 10 : 11;
}

static bool prepare_walk(struct walk *walk, const struct invocation *invocation,
                         const struct function *function)
{
    *walk = (struct walk){
        (__typeof__(walk->get_nodes))query(invocation, function, "cuGraphGetNodes",
                                           "hipGraphGetNodes"),
        (__typeof__(walk->get_type))query(invocation, function, "cuGraphNodeGetType",
                                          "hipGraphNodeGetType"),
        (__typeof__(walk->get_child))query(invocation, function, "cuGraphChildGraphNodeGetGraph",
                                           "hipGraphChildGraphNodeGetGraph"),
        invocation->call,
        vendor_of(function),
        .first_copy_type = HIP_NODE_FROM_SYMBOL,
        .last_copy_type = HIP_NODE_TO_SYMBOL};
    if (function->runtime->vendor == VENDOR_AMD)
        number_hip_types(walk, invocation);
    return walk->get_nodes && walk->get_type && !would_hide_error(invocation, function);
}

bool gpu_graph_list_nodes(const struct invocation *invocation, const struct function *function,
                          uint64_t graph, struct vector *nodes)
{
    struct walk walk;
    bool can_walk = prepare_walk(&walk, invocation, function);
    walk.nodes = nodes;
    return can_walk && walk_graph(&walk, graph, 0);
}

/* A copy has its nodes in the same order. They end with `owner`. */
static void copy_entries(const struct invocation *invocation, const struct function *function,
                         uint64_t original, uint64_t copy, uint64_t owner)
{
    struct family_map *entries = &vendor_of(function)->nodes;
    struct vector old = {0};
    struct vector new = {0};
    if (gpu_graph_list_nodes(invocation, function, original, &old) &&
        gpu_graph_list_nodes(invocation, function, copy, &new) && old.size == new.size) {
        const struct graph_node *from = VECTOR_ITEMS(old, struct graph_node);
        VECTOR_EACH (const struct graph_node, to, new)
            family_map_create(entries, to->handle, (struct handle_value){from++->list, owner});
    }
    vector_free(&old);
    vector_free(&new);
}

static void copy_child(const struct invocation *invocation, const struct function *function,
                       uint64_t node, uint64_t original, uint64_t owner)
{
    struct walk walk;
    uint64_t copy = 0;
    if (prepare_walk(&walk, invocation, function) && walk.get_child && !walk.get_child(node, &copy))
        copy_entries(invocation, function, original, copy, owner);
}

uint32_t gpu_node_changed(uint64_t list, struct work_item item)
{
    union work_list old;
    if (work_list_read(list, &old) != WORK_ITEM_NUMBERS || old.item.category != item.category)
        return work_list_of_item(item);
    bool is_same = work_item_does_the_same(&old.item, &item);
    item.function = old.item.function;
    item.stack = old.item.stack;
    return is_same ? (uint32_t)list : work_list_of_item(item);
}

/* A captured call's node is all that the stream's next one would follow. */
static bool find_captured(const struct invocation *invocation, const struct function *function)
{
    typedef int info(uint64_t stream, uint32_t * status, uint64_t * id, uint64_t * graph,
                     const uint64_t **nodes, void *edges_or_count, size_t *count);
    /* The older form of CUDA's refuses where an edge has data. */
    uintptr_t with_edges =
        function->runtime->vendor == VENDOR_AMD
            ? 0
            : invocation->linker->sibling(invocation->real, "cuStreamGetCaptureInfo_v3");
    uintptr_t real = with_edges ? with_edges
                                : query(invocation, function, "cuStreamGetCaptureInfo_v2",
                                        "hipStreamGetCaptureInfo_v2");
    uint32_t status = 0;
    uint64_t id = 0;
    const uint64_t *nodes = NULL;
    const void *edges = NULL;
    size_t count = 0;
    if (!real || would_hide_error(invocation, function) ||
        ((info *)real)(gpu_stream_handle(invocation, function), &status, &id,
                       &captured.entry.second, &nodes, with_edges ? (void *)&edges : &count,
                       &count) ||
        count != 1)
        return false;
    /* HIP does not capture every call, and the last node is then still an earlier call's. */
    bool is_new = captured.node != nodes[0] || captured.capture != id;
    captured.node = nodes[0];
    captured.capture = id;
    return is_new;
}

/* The runtime's call then gives the driver's node the name and the stack that the program knows. */
DECODER(gpu_node_captured)
{
    const struct call *call = invocation->call;
    struct work_item item = work_item_of_call(call, function->category);
    union work_list inner;
    if (function->category > CATEGORY_MEMSET || item.bytes_plus_one == 1)
        return;
    if (!function->runtime->is_timed_below) {
        if (!find_captured(invocation, function))
            return;
        captured.start = call->start;
        captured.entry.first = call_has(call, FIELD_LIST)
                                   ? call_get(call, FIELD_LIST, 0) | WHOLE_GRAPH
                                   : work_list_of_item(item);
    } else if (captured.start >= call->start &&
               work_list_read(captured.entry.first, &inner) == WORK_ITEM_NUMBERS) {
        inner.item.function = item.function;
        inner.item.stack = item.stack;
        captured.entry.first = work_list_of_item(inner.item);
    } else {
        return;
    }
    family_map_create(&vendor_of(function)->nodes, captured.node, captured.entry);
}

DECODER(gpu_node_added)
{
    uint64_t node = argument_written(invocation, 1);
    uint64_t graph = argument(invocation, 2);
    uint64_t child;
    uint32_t list = work_list_of_item(gpu_node_describe(invocation, function, &child));
    family_map_create(&vendor_of(function)->nodes, node, (struct handle_value){list, graph});
    if (child)
        copy_child(invocation, function, node, child, graph);
}

DECODER(gpu_node_set)
{
    struct family_map *entries = &vendor_of(function)->nodes;
    uint64_t node = argument(invocation, 1);
    uint64_t child;
    struct work_item item = gpu_node_describe(invocation, function, &child);
    struct handle_value entry;
    if (!handle_map_get(&entries->members, node, &entry))
        return;
    entry.first = gpu_node_changed(entry.first, item);
    family_map_create(entries, node, entry);
    if (child)
        copy_child(invocation, function, node, child, entry.second);
}

static void note_gaps(const struct function *function, uint64_t graph)
{
    family_map_create(&vendor_of(function)->nodes, GAPS_OF(graph), (struct handle_value){1, graph});
}

bool gpu_graph_has_gaps(const struct function *function, uint64_t graph)
{
    return atomic_load(&any_may_have_gaps) ||
           handle_map_first(&vendor_of(function)->nodes.members, GAPS_OF(graph));
}

DECODER(gpu_node_destroy)
{
    struct handle_value entry;
    if (handle_map_get(&vendor_of(function)->nodes.members, argument(invocation, 1), &entry))
        note_gaps(function, entry.second);
    else
        atomic_store(&any_may_have_gaps, true);
    family_map_forget(&vendor_of(function)->nodes, argument(invocation, 1));
}

DECODER(gpu_graph_cloned)
{
    uint64_t clone = argument_written(invocation, 1);
    copy_entries(invocation, function, argument(invocation, 2), clone, clone);
    if (gpu_graph_has_gaps(function, argument(invocation, 2)))
        note_gaps(function, clone);
}

DECODER(gpu_graph_discard)
{
    family_map_end(&vendor_of(function)->nodes, argument(invocation, 1));
}
