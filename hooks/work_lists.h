/* Makes the lists of buffer/work_list.h. Each function gives 0 if there is no room, or if given 0.
 */
#pragma once

#include "buffer/work_list.h"
#include "hooks/handle_map.h"

uint32_t work_list_empty(void);
uint32_t work_list_of_item(struct work_item item);
uint32_t work_list_join(uint64_t first, uint64_t second);

/* The work that a decoded call describes. */
struct work_item work_item_of_call(const struct call *call, enum category category);

/* Stands for work that we cannot see into. `what` is its name among the kernels. */
struct work_item work_item_unknown(const struct call *call, const char *what);

/* Whoever added them. */
static inline bool work_item_does_the_same(const struct work_item *one,
                                           const struct work_item *other)
{
    return one->category == other->category && one->kernel == other->kernel &&
           one->direction == other->direction && one->bytes_plus_one == other->bytes_plus_one;
}

/* Lengthens the list that is the first word of a handle's value, if the map has the handle. */
void work_list_append(struct handle_map *map, uint64_t handle, uint32_t part);

/* The same with the kernel, copy or fill that a decoded call describes, or the list that it runs.
 */
void work_list_append_call(struct handle_map *map, uint64_t handle, const struct call *call,
                           enum category category);

/* Returns WORK_ITEM_NUMBERS or WORK_PAIR_NUMBERS; or 0, with zeroes in `list`. */
size_t work_list_read(uint64_t id, union work_list *list);

/* How many kernels, copies and fills it is known to have. */
uint64_t work_list_size(uint64_t id);

/* Makes the call one execution of the list. */
static inline void work_list_execute(struct call *call, uint64_t id)
{
    if (id)
        call_set(call, FIELD_LIST, id);
}
