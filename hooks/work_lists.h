/* Makes the lists of buffer/work_list.h. Each function gives 0 if there is no room, or if given 0.
 */
#pragma once

#include "buffer/work_list.h"

uint32_t work_list_empty(void);
uint32_t work_list_of_item(struct work_item item);
uint32_t work_list_join(uint64_t first, uint64_t second);

/* The work that a decoded call describes. */
struct work_item work_item_of_call(const struct call *call, enum category category);

/* Stands for work that we cannot see into. `what` is its name among the kernels. */
struct work_item work_item_unknown(const struct call *call, const char *what);

/* Returns WORK_ITEM_NUMBERS or WORK_PAIR_NUMBERS; or 0, with zeroes in `list`. */
size_t work_list_read(uint64_t id, union work_list *list);

/* How many kernels, copies and fills it has. */
uint64_t work_list_size(uint64_t id);

/* Makes the call one execution of the list. */
static inline void work_list_execute(struct call *call, uint64_t id)
{
    if (id)
        call_set(call, FIELD_LIST, id);
}
