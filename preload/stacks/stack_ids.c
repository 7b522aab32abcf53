/* Names a stack by its text, within the bounds on stacks. */
#include "preload/stacks/stack_ids.h"

#include "buffer/pages.h"
#include "preload/session/session.h"

#define KNOWN_LIMIT (1U << 17)

/* Half of the room for names is left to kernels. */
#define TEXT_LIMIT (NAMES_MAX_SIZE / 2)

struct stack_ids_line *_Atomic stack_ids;

static void remember(uint64_t hash, uint32_t id)
{
    struct stack_ids_line *lines = atomic_load(&stack_ids);
    if (!lines) {
        struct stack_ids_line *own = pages_map(STACK_ID_LINES * sizeof(*own));
        if (!own)
            return;
        if (atomic_compare_exchange_strong(&stack_ids, &lines, own))
            lines = own;
        else
            pages_unmap(own, STACK_ID_LINES * sizeof(*own));
    }
    _Atomic uint64_t *entries = lines[hash / 2 % STACK_ID_LINES].entries;
    size_t way = 0;
    while (way < STACK_ID_WAYS && atomic_load(&entries[way]))
        way++;
    way = way < STACK_ID_WAYS ? way : slot_of(clock_now(), 3);
    atomic_store(&entries[way], hash - hash % STACK_LIMIT + id);
}

const struct name *stack_ids_add(uint64_t hash, const char *text)
{
    static _Atomic uint32_t count;
    static _Atomic size_t text_size;
    const struct name *name = names_find(NAME_STACK, text);
    if (!name && atomic_load(&count) < KNOWN_LIMIT && atomic_load(&text_size) < TEXT_LIMIT &&
        (name = names_keep(NAME_STACK, CATEGORY_OTHER, text))) {
        atomic_fetch_add(&count, 1);
        atomic_fetch_add(&text_size, name->length);
    }
    session_catch_up();
    if (name)
        remember(hash, name->id);
    return name;
}
