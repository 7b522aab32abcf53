/* Keeps the list of names in blocks, and walks a list across them. */
#include "buffer/name_blocks.h"

#include <string.h>

#include "buffer/pages.h"

#define LARGEST_BLOCK (8 * MIB)

struct name_block name_blocks[NAME_BLOCKS + 1];
static _Atomic unsigned last_block;
static _Atomic size_t list_size;

static size_t block_size(unsigned number)
{
    return LESSER(PAGES_UNIT / 2 << number, LARGEST_BLOCK);
}

uint32_t name_blocks_make_room(size_t size)
{
    unsigned number = last_block;
    struct name_block *block = &name_blocks[number];
    size_t used = list_size - block->start;
    if (number && used + size + sizeof(struct name) <= block_size(number))
        return number << NAME_PLACE_BITS | (uint32_t)used;
    char *data = number < NAME_BLOCKS ? pages_map(block_size(number + 1)) : NULL;
    if (!data)
        return 0;
    /* An id of 0 sends a walk on to the next block. */
    if (number)
        *(struct name *)(void *)(block->data + used) = (struct name){0};
    block[1] = (struct name_block){.data = data, .start = list_size};
    last_block = number + 1;
    return (number + 1) << NAME_PLACE_BITS;
}

void name_blocks_publish(size_t size)
{
    atomic_store_explicit(&list_size, list_size + size, memory_order_release);
}

struct name_list names_list(void)
{
    /* Acquire: the names are whole. Pairs with name_blocks_publish(). */
    size_t size = atomic_load_explicit(&list_size, memory_order_acquire);
    return (struct name_list){size ? name_blocks[1].data : "", size};
}

/* Null for an address that is in none, as in a list from a file. */
static const struct name_block *block_around(const void *address)
{
    for (unsigned number = 1; number <= last_block; number++)
        if ((uintptr_t)address - (uintptr_t)name_blocks[number].data < block_size(number))
            return &name_blocks[number];
    return NULL;
}

bool names_hold(const void *address)
{
    return block_around(address);
}

struct name_list name_list_skip(struct name_list list, size_t size)
{
    const struct name_block *block = block_around(list.data);
    if (!block)
        return (struct name_list){list.data + size, list.size - size};
    size_t offset = block->start + (size_t)(list.data - block->data) + size;
    while (block < &name_blocks[last_block] && offset >= block[1].start)
        block++;
    return (struct name_list){block->data + (offset - block->start), list.size - size};
}

ALWAYS_INLINE const struct name *take_name(struct name_list *list)
{
    const struct name *name = (const void *)list->data;
    if (name->length > NAME_MAX_LENGTH || list->size < name_size(name->length) ||
        name->text[name->length])
        return NULL;
    list->data += name_size(name->length);
    list->size -= name_size(name->length);
    return name;
}

static COLD const struct name *take_from_next_block(struct name_list *list)
{
    *list = name_list_skip(*list, 0);
    return take_name(list);
}

const struct name *name_list_next(struct name_list *list)
{
    const struct name *name = (const void *)list->data;
    if (list->size < sizeof(*name))
        return NULL;
    return LIKELY(name->id) ? take_name(list) : take_from_next_block(list);
}

void name_list_copy(struct name_list list, char *to)
{
    for (const struct name *name; (name = name_list_next(&list));)
        to = mempcpy(to, name, name_size(name->length));
}
