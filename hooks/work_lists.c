/* Keeps lists among the names. */
#include "hooks/work_lists.h"

#include "buffer/lock.h"
#include "buffer/names.h"
#include "buffer/pages.h"
#include "hooks/digits.h"

/* The rest is kept for items, so that a node's time has a name even where its list is not known. */
#define PAIR_LIMIT (LIST_LIMIT - LIST_LIMIT / 8)

/* By id. Whoever has an id has seen this made. */
static struct known_list {
    const struct name *name;
    uint64_t size;
} * _Atomic lists;

static bool prepare(void)
{
    if (LIKELY(lists))
        return true;
    struct known_list *made = pages_map(LIST_LIMIT * sizeof(*made));
    if (made && !atomic_compare_exchange_strong(&lists, &(struct known_list *){NULL}, made))
        pages_unmap(made, LIST_LIMIT * sizeof(*made));
    return lists;
}

static uint32_t keep(union work_list list, size_t numbers, uint64_t size)
{
    char text[WORK_ITEM_NUMBERS * (DIGITS_LIMIT + 1)];
    char *at = text;
    for (size_t i = 0; i < numbers; i++) {
        at = digits_put(at, list.numbers[i], 16, 1);
        *at++ = i + 1 < numbers ? ' ' : '\0';
    }
    if (!prepare())
        return 0;
    bool is_full = numbers == WORK_PAIR_NUMBERS && SHARED_LOAD(lists[PAIR_LIMIT].name);
    const struct name *name =
        is_full ? names_find(NAME_LIST, text) : names_keep(NAME_LIST, CATEGORY_OTHER, text);
    if (!name) {
        names_add(NAME_UNSEEN, CATEGORY_OTHER,
                  "the contents of some graphs or command lists: there are too many distinct ones");
        return 0;
    }
    SHARED_STORE(lists[name->id].name, name);
    SHARED_STORE(lists[name->id].size, size);
    return name->id;
}

uint32_t work_list_of_item(struct work_item item)
{
    return keep((union work_list){item}, WORK_ITEM_NUMBERS,
                item.category != CATEGORY_OTHER && !item.is_unknown);
}

uint32_t work_list_empty(void)
{
    return work_list_of_item((struct work_item){0});
}

uint32_t work_list_join(uint64_t first, uint64_t second)
{
    if (!first || !second)
        return 0;
    return keep((union work_list){.numbers = {first, second}}, WORK_PAIR_NUMBERS,
                work_list_size(first) + work_list_size(second));
}

struct work_item work_item_of_call(const struct call *call, enum category category)
{
    return (struct work_item){category,
                              call->function,
                              call_get(call, FIELD_STACK, 0),
                              call_get(call, FIELD_KERNEL, 0),
                              call_get(call, FIELD_DIRECTION, DIRECTION_NONE),
                              call_get(call, FIELD_BYTES, UINT64_MAX) + 1,
                              false};
}

struct work_item work_item_unknown(const struct call *call, const char *what)
{
    return (struct work_item){CATEGORY_LAUNCH, call->function, call_get(call, FIELD_STACK, 0),
                              .kernel = names_add(NAME_STRING, CATEGORY_OTHER, what),
                              .is_unknown = true};
}

/* Joining takes the lock itself, so it is done again if another thread has appended meanwhile. */
void work_list_append(struct handle_map *map, uint64_t handle, uint32_t part)
{
    for (bool is_done = false; !is_done;) {
        uint64_t old = handle_map_first(map, handle);
        uint32_t new = work_list_join(old, part);
        if (!old || !tables_lock())
            return;
        struct handle_entry *entry = handle_map_held_find(map, handle);
        is_done = entry && entry->value.first == old;
        if (is_done)
            SHARED_STORE(entry->value.first, new);
        tables_unlock();
    }
}

void work_list_append_call(struct handle_map *map, uint64_t handle, const struct call *call,
                           enum category category)
{
    if (call_has(call, FIELD_LIST))
        work_list_append(map, handle, (uint32_t)call_get(call, FIELD_LIST, 0));
    else if (category != CATEGORY_OTHER && category <= CATEGORY_MEMSET)
        work_list_append(map, handle, work_list_of_item(work_item_of_call(call, category)));
}

size_t work_list_read(uint64_t id, union work_list *list)
{
    const struct name *name = id && id < LIST_LIMIT ? SHARED_LOAD(lists[id].name) : NULL;
    *list = (union work_list){0};
    return name ? work_list_parse(name->text, list) : 0;
}

uint64_t work_list_size(uint64_t id)
{
    return id && id < LIST_LIMIT ? SHARED_LOAD(lists[id].size) : 0;
}
