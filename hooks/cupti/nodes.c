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
#define NODE_LIMIT (1U << 18)

struct known_node {
    uint64_t deed;
    uint64_t item;
};

static struct handle_map kernels;  /* CUPTI's text for a name, which stays: {our id for it} */
static struct handle_map numbered; /* a list: {1 + where its nodes end in `nodes`, how many} */
static struct handle_map by_deed;  /* a list and a deed: {an item} */
static struct vector nodes; /* struct known_node; those of a list from its last to its first */
static size_t remembered;

/* What an item and its record have in common. It is never 0. */
static uint64_t deed_of(uint64_t category, uint64_t kernel, uint64_t bytes_plus_one)
{
    return (category == CATEGORY_LAUNCH ? kernel : bytes_plus_one) * CATEGORY_COUNT + category;
}

static uint64_t key_of(uint64_t list, uint64_t deed)
{
    return deed * LIST_LIMIT + list;
}

static void add_node(uint64_t list, uint64_t id, struct work_item item)
{
    struct known_node node = {deed_of(item.category, item.kernel, item.bytes_plus_one), id};
    if (vector_append(&nodes, &node, sizeof(node)) || item.category == CATEGORY_OTHER)
        return;
    uint64_t other = handle_map_first(&by_deed, key_of(list, node.deed));
    item.stack = 0;
    if (other != id)
        handle_map_create(&by_deed, key_of(list, node.deed),
                          (struct handle_value){other ? work_list_of_item(item) : id, 0});
}

/* Returns whether the part is a chain of items. */
/* NOLINTNEXTLINE(misc-no-recursion): only as deep as graphs nest */
static bool add_nodes(uint64_t list, uint64_t part)
{
    bool is_chain = true;
    union work_list read;
    for (; work_list_read(part, &read) == WORK_PAIR_NUMBERS; part = read.numbers[0]) {
        union work_list last;
        if (work_list_read(read.numbers[1], &last) == WORK_ITEM_NUMBERS) {
            add_node(list, read.numbers[1], last.item);
        } else {
            add_nodes(list, read.numbers[1]);
            is_chain = false;
        }
    }
    return is_chain;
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
    bool is_chain = add_nodes(list, list);
    size_t end = VECTOR_COUNT(nodes, struct known_node);
    remembered += end - first + 1;
    struct handle_value known = {end + 1, is_chain ? end - first : 0};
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

static NEVER_INLINE uint32_t item_by_deed(const struct cupti_record *record,
                                          const struct traced_call *launch, struct work_item item,
                                          uint64_t deed)
{
    uint64_t id = handle_map_first(&by_deed, key_of(launch->list, deed));
    if (id)
        return (uint32_t)id;
    item.function = launch->function;
    item.direction = item.category == CATEGORY_LAUNCH ? DIRECTION_NONE : direction_of(record);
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

uint32_t cupti_item_of(const struct cupti_record *record, const struct traced_call *launch,
                       const struct linker *linker)
{
    struct work_item item = {.category = CATEGORY_LAUNCH};
    if (record->kind != CUPTI_KIND_KERNEL)
        item =
            (struct work_item){record->kind == CUPTI_KIND_FILL ? CATEGORY_MEMSET : CATEGORY_MEMCPY,
                               .bytes_plus_one = record->bytes + 1};
    else if (UNLIKELY(!(item.kernel = handle_map_try(&kernels, (uintptr_t)record->kernel.name))))
        item.kernel = learn_kernel(record->kernel.name, linker);
    uint64_t deed = deed_of(item.category, item.kernel, item.bytes_plus_one);

    struct handle_value list = {0};
    if (launch->list && UNLIKELY(!handle_map_get(&numbered, launch->list, &list)))
        list = learn_list(launch->list);
    uint32_t number = (uint32_t)cupti_node(record);
    if (LIKELY(number < list.second)) {
        struct known_node node = VECTOR_ITEMS(nodes, struct known_node)[list.first - 2 - number];
        if (LIKELY(node.deed == deed) || stands_in(record, node.deed))
            return (uint32_t)node.item;
    }
    return item_by_deed(record, launch, item, deed);
}
