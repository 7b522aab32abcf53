/*
 * Finds the item of a list that a record of a graph's node stands for: by the node's number, if the
 * item there does what the record says. Otherwise it goes by what was done alone, and takes no
 * stack where several items did that.
 */
#include <string.h>

#include "buffer/names.h"
#include "buffer/pages.h"
#include "hooks/cupti/cupti.h"
#include "hooks/work_lists.h"

/* Past so many, what is known of lists is worked out anew. */
#define NODE_LIMIT (1U << 17)

struct known_node {
    uint64_t deed;
    uint64_t item;
};

static struct handle_map kernels;  /* CUPTI's text for a name, which stays: {our id for it} */
static struct handle_map numbered; /* a list: {where its nodes begin, how many have numbers} */
static struct handle_map by_deed;  /* a list and a deed: {an item} */
static struct vector nodes;        /* struct known_node */
static size_t remembered;
static bool has_no_room;

static struct current_list {
    uint32_t list;
    size_t count; /* of its numbered nodes */
    size_t first; /* the place of node 0 */
} current;

/* What an item and its record have in common. */
static uint64_t deed_of(uint64_t category, uint64_t kernel, uint64_t bytes_plus_one)
{
    return (category == CATEGORY_LAUNCH ? kernel : bytes_plus_one) * CATEGORY_COUNT + category;
}

static uint64_t key_of(uint64_t list, uint64_t deed)
{
    return deed * LIST_LIMIT + list;
}

/* Returns whether some of its work is not known, and so may be of any kind. */
/* NOLINTNEXTLINE(misc-no-recursion): a graph's list is balanced */
static bool add_nodes(uint64_t list)
{
    union work_list read;
    if (work_list_read(list, &read) == WORK_PAIR_NUMBERS) {
        bool is_unknown = add_nodes(read.numbers[0]);
        return add_nodes(read.numbers[1]) || is_unknown;
    }
    const struct work_item *item = &read.item;
    struct known_node node = {deed_of(item->category, item->kernel, item->bytes_plus_one), list};
    has_no_room |= vector_append(&nodes, &node, sizeof(node)) != 0;
    return item->is_unknown && item->category != CATEGORY_OTHER;
}

static void add_deed(uint64_t list, struct known_node node, bool has_unknown_work)
{
    uint64_t other = handle_map_first(&by_deed, key_of(list, node.deed));
    if (node.deed % CATEGORY_COUNT == CATEGORY_OTHER || other == node.item)
        return;
    union work_list read;
    if ((other || has_unknown_work) && work_list_read(node.item, &read)) {
        read.item.stack = 0;
        node.item = work_list_of_item(read.item);
    }
    handle_map_create(&by_deed, key_of(list, node.deed), (struct handle_value){node.item, 0});
}

static bool is_any(struct handle_value value, uint64_t unused)
{
    return true;
}

static COLD struct handle_value learn_list(uint64_t list)
{
    if (remembered > NODE_LIMIT) {
        handle_map_forget_if(&numbered, is_any, 0);
        handle_map_forget_if(&by_deed, is_any, 0);
        remembered = nodes.size = 0;
    }
    size_t first = VECTOR_COUNT(nodes, struct known_node);
    bool has_unknown_work = add_nodes(list);
    if (has_no_room)
        return (struct handle_value){0};
    size_t count = VECTOR_COUNT(nodes, struct known_node) - first;
    const struct known_node *own = VECTOR_ITEMS(nodes, struct known_node) + first;
    for (size_t i = 0; i < count; i++)
        add_deed(list, own[i], has_unknown_work);
    remembered += count;
    union work_list numbering;
    work_list_read(own->item, &numbering);
    struct handle_value known = {first + 1, numbering.item.is_unknown ? 0 : count - 1};
    handle_map_create(&numbered, list, known);
    return known;
}

static COLD uint64_t learn_kernel(const char *name, const struct linker *linker)
{
    uint64_t kernel = name ? linker->name_kernel(name) : 0;
    handle_map_create(&kernels, (uintptr_t)name, (struct handle_value){kernel, 0});
    return kernel;
}

static enum direction direction_of(const struct cupti_record *record)
{
    /* By CUpti_ActivityMemcpyKind. Arrays are on the device. */
    static const uint8_t directions[] = {
        DIRECTION_NONE, DIRECTION_H2D, DIRECTION_D2H, DIRECTION_H2D, DIRECTION_D2H, DIRECTION_D2D,
        DIRECTION_D2D,  DIRECTION_D2D, DIRECTION_D2D, DIRECTION_H2H, DIRECTION_D2D};
    return record->kind != CUPTI_KIND_FILL && record->copy_kind < COUNT_OF(directions)
               ? directions[record->copy_kind]
               : DIRECTION_NONE;
}

static enum category category_of(const struct cupti_record *record)
{
    return record->kind == CUPTI_KIND_KERNEL ? CATEGORY_LAUNCH
           : record->kind == CUPTI_KIND_FILL ? CATEGORY_MEMSET
                                             : CATEGORY_MEMCPY;
}

static NEVER_INLINE uint32_t item_by_deed(const struct cupti_record *record,
                                          const struct traced_call *launch, uint64_t deed)
{
    uint64_t id = handle_map_first(&by_deed, key_of(launch->list, deed));
    if (id)
        return (uint32_t)id;
    struct work_item item = {.category = category_of(record), .function = launch->function};
    if (item.category == CATEGORY_LAUNCH) {
        item.kernel = deed / CATEGORY_COUNT;
    } else {
        item.direction = direction_of(record);
        item.bytes_plus_one = record->bytes + 1;
    }
    id = work_list_of_item(item);
    handle_map_create(&by_deed, key_of(launch->list, deed), (struct handle_value){id, 0});
    remembered++;
    return (uint32_t)id;
}

/* The driver runs some of a graph's copies and fills as kernels of its own, such as memset32. */
static bool stands_in(const struct cupti_record *record, uint64_t deed)
{
    enum category category = deed % CATEGORY_COUNT;
    const char *prefix = category == CATEGORY_MEMCPY ? "memcpy" : "memset";
    return record->kind == CUPTI_KIND_KERNEL && category > CATEGORY_LAUNCH && record->kernel.name &&
           strncmp(record->kernel.name, prefix, strlen(prefix)) == 0;
}

static NEVER_INLINE void turn_to_list(uint32_t list)
{
    struct handle_value known = {0};
    if (list && !handle_map_get(&numbered, list, &known))
        known = learn_list(list);
    current = (struct current_list){list, known.second, known.first};
}

uint32_t cupti_item_of(const struct cupti_record *record, const struct traced_call *launch,
                       const struct linker *linker)
{
    uint64_t kernel = 0;
    if (record->kind == CUPTI_KIND_KERNEL &&
        UNLIKELY(!(kernel = handle_map_try_constant(&kernels, (uintptr_t)record->kernel.name))))
        kernel = learn_kernel(record->kernel.name, linker);
    uint64_t deed = deed_of(category_of(record), kernel, record->bytes + 1);
    if (UNLIKELY(launch->list != current.list))
        turn_to_list(launch->list);
    uint32_t number = (uint32_t)cupti_node(record);
    if (LIKELY(number < current.count)) {
        struct known_node node = VECTOR_ITEMS(nodes, struct known_node)[current.first + number];
        if (LIKELY(node.deed == deed) || stands_in(record, node.deed))
            return (uint32_t)node.item;
    }
    return item_by_deed(record, launch, deed);
}
