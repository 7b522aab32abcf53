/* Reads a trace's tables of names. A name may stand several times; the first one holds. */
#include <errno.h>
#include <string.h>

#include "buffer/span.h"
#include "dump/read/legacy.h"
#include "dump/read/trace.h"

/* Returns the text's offset, or 0 for want of memory or past the limit. */
static uint32_t add_text(struct trace *trace, const msgpack_object *object)
{
    size_t size = LESSER(object_as_text(object).size, NAME_MAX_LENGTH) + 1;
    size_t offset = GREATER(trace->text.size, 1);
    if (offset > NAMES_MAX_SIZE || !vector_grow(&trace->text, offset + size - trace->text.size))
        return 0;
    object_copy_text(object, trace->text.data + offset, size);
    return (uint32_t)offset;
}

/* The entry's place in a table that is zero wherever nothing was put. */
static void *slot_for(struct vector *table, const msgpack_object *entry, size_t item_size,
                      uint64_t limit)
{
    uint64_t id = object_as_number(object_item(entry, 0), 0);
    size_t end = (id + 1) * item_size;
    if (id == 0 || id >= limit || (end > table->size && !vector_grow(table, end - table->size)))
        return NULL;
    return table->data + id * item_size;
}

static int read_texts(struct trace *trace, struct vector *table, const msgpack_object *list,
                      uint64_t limit)
{
    for (size_t i = 0; i < object_length(list); i++) {
        const msgpack_object *entry = object_item(list, i);
        uint32_t *slot = slot_for(table, entry, sizeof(*slot), limit);
        if (!slot || (!*slot && !(*slot = add_text(trace, object_item(entry, 1)))))
            return -EOVERFLOW;
    }
    return 0;
}

/* What makes no sense counts as not known. */
static int read_lists(struct trace *trace, const msgpack_object *entries)
{
    for (size_t i = 0; i < object_length(entries); i++) {
        const msgpack_object *entry = object_item(entries, i);
        struct trace_list *slot = slot_for(&trace->lists, entry, sizeof(*slot), LIST_LIMIT);
        if (!slot)
            return -EOVERFLOW;
        if (slot->is_known)
            continue;
        char text[WORK_ITEM_NUMBERS * 17];
        object_copy_text(object_item(entry, 1), text, sizeof(text));
        union work_list list;
        size_t numbers = work_list_parse(text, &list);
        uint64_t id = (uint64_t)(slot - VECTOR_ITEMS(trace->lists, struct trace_list));
        const struct work_item *item = &list.item;
        if (numbers == WORK_PAIR_NUMBERS && GREATER(list.numbers[0], list.numbers[1]) < id)
            *slot = (struct trace_list){
                .parts = {(uint32_t)list.numbers[0], (uint32_t)list.numbers[1]}, .is_known = true};
        else if (numbers == WORK_ITEM_NUMBERS && item->category <= CATEGORY_MEMSET &&
                 item->function < FUNCTION_LIMIT && item->stack < STACK_LIMIT &&
                 item->direction < DIRECTION_COUNT)
            *slot = (struct trace_list){.item = *item, .is_known = true};
    }
    return 0;
}

static void read_role(const struct trace *trace, const msgpack_object *entry,
                      struct trace_function *function)
{
    uint64_t role = object_as_number(object_item(entry, 5), NOT_KNOWN);
    if (role == NOT_KNOWN) {
        legacy_describe_function(trace, function);
        return;
    }
    /* A later release may have more roles. */
    function->role = role < ROLE_COUNT ? (uint8_t)role : ROLE_OTHER;
    function->traits = (uint8_t)object_as_number(object_item(entry, 6), 0);
}

static int read_functions(struct trace *trace, const msgpack_object *list)
{
    for (size_t i = 0; i < object_length(list); i++) {
        const msgpack_object *entry = object_item(list, i);
        struct trace_function *slot =
            slot_for(&trace->functions, entry, sizeof(*slot), FUNCTION_LIMIT);
        if (slot && slot->name)
            continue;
        if (!slot || !(slot->name = add_text(trace, object_item(entry, 1))) ||
            !(slot->api = add_text(trace, object_item(entry, 2))))
            return -EOVERFLOW;
        const msgpack_object *symbol = object_item(entry, 7);
        slot->symbol = object_as_text(symbol).size ? add_text(trace, symbol) : slot->name;
        slot->flags = object_as_number(object_item(entry, 4), 0) & FLAG_NO_STATUS;
        slot->category =
            (uint32_t)object_word(object_item(entry, 3), category_words, CATEGORY_OTHER);
        read_role(trace, entry, slot);
    }
    return 0;
}

bool trace_has_tracer(const struct trace *trace, const char **why_not)
{
    bool has_tracer = false;
    VECTOR_EACH (uint32_t, offset, trace->timing) {
        const char *text = trace_text(trace, *offset);
        if (strcmp(text, SPAN_TRACER) == 0)
            has_tracer = true;
        else if (*text)
            *why_not = text;
    }
    return has_tracer;
}

int trace_read_names(struct trace *trace, const msgpack_object *map)
{
    const struct {
        const char *key;
        struct vector *table;
        uint64_t limit;
    } lists[] = {
        {"strings", &trace->strings, STRING_LIMIT}, {"unseen", &trace->unseen, UNSEEN_LIMIT},
        {"devices", &trace->devices, DEVICE_LIMIT}, {"modules", &trace->modules, MODULE_LIMIT},
        {"stacks", &trace->stacks, STACK_LIMIT},    {"labels", &trace->labels, LABEL_LIMIT},
        {"timing", &trace->timing, UNSEEN_LIMIT},
    };
    int error = read_functions(trace, object_get(map, "functions"));
    error = error ? error : read_lists(trace, object_get(map, "lists"));
    for (size_t i = 0; i < COUNT_OF(lists) && !error; i++)
        error = read_texts(trace, lists[i].table, object_get(map, lists[i].key), lists[i].limit);
    return error;
}
