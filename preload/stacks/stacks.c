/*
 * Knows a stack again by the hash of its native and Python frames. One that has been seen before
 * needs no lock and no vector register, and on the thread's own stack no system call.
 */
#include "preload/stacks/stacks.h"

#include "preload/session/config.h"
#include "preload/stacks/autograd.h"
#include "preload/stacks/new_stack.h"
#include "preload/stacks/stack_ids.h"

static char complaint[512];

void stacks_start(void)
{
    const char *why = unwinder_open(config.environment);
    if (!why)
        return;
    config.options.level = LEVEL_CALLS;
    out_text(&(struct out){.data = complaint, .capacity = sizeof(complaint) - 1, .fd = -1}, why);
}

void stacks_complain(void)
{
    static atomic_bool is_said;
    if (complaint[0] && !atomic_exchange(&is_said, true))
        log_line(LOG_WARN,
                 "cannot record stacks, which need libunwind (%s); recording at level calls",
                 complaint);
}

/* `top` is from interpreter_enter(). 0 if there is no frame of Python. */
ALWAYS_INLINE uint64_t hash_script(struct stack_parts *parts, uintptr_t top)
{
    parts->top = top;
    parts->beneath = UNLIKELY(autograd_part) ? autograd_note_call() : NULL;
    uint64_t hash = top ? script_frames_hash(top) : 0;
    return parts->script_hash = parts->beneath ? hash_add(hash, (uintptr_t)parts->beneath) : hash;
}

ALWAYS_INLINE uint32_t find(const struct stack_parts *parts, uint64_t hash)
{
    uint32_t id = hash ? stack_ids_find(hash ^ parts->script_hash) : 0;
    const struct name *name = LIKELY(id) ? NULL : new_stack(parts);
    return name ? name->id : id;
}

static uint32_t find_with_native(const struct stack_parts *parts)
{
    /* Acquire: what was unloaded has been forgotten. Pairs with unwind_cache_catch_up(). */
    return find(parts, atomic_load_explicit(&modules_closings, memory_order_acquire)
                           ? 0
                           : walk_stack(parts->start, NULL));
}

void stacks_capture(const uint64_t *start, struct call *call)
{
    struct stack_parts parts = {.start = start};
    bool has_interpreter = interpreter_is_present();
    if (has_interpreter)
        hash_script(&parts, interpreter_enter());
    uint32_t id = find_with_native(&parts);
    if (has_interpreter)
        interpreter_leave();
    if (LIKELY(id))
        call_set(call, FIELD_STACK, id);
}

void stacks_capture_script(const uint64_t *start, const struct ring *ring, struct open_call *open,
                           bool is_allocation)
{
    /* A runtime's call of its driver has the same frames, unless Python was called in between. */
    static THREAD_LOCAL struct {
        uintptr_t top;
        uint32_t id;
    } last;
    uintptr_t top = interpreter_enter();
    const struct call *outer =
        open->call.present >> FIELD_DEPTH & 1 ? &ring->open[open->parent].call : NULL;
    if (!outer || top != last.top || !last.id || call_get(outer, FIELD_STACK, 0) != last.id) {
        struct stack_parts parts = {.start = UNLIKELY(is_allocation) ? start : NULL};
        bool has_script = hash_script(&parts, top);
        last.id = UNLIKELY(is_allocation) ? find_with_native(&parts)
                  : has_script            ? find(&parts, 1)
                                          : 0;
        last.top = top;
    }
    interpreter_leave();
    if (LIKELY(last.id)) {
        SHARED_STORE(open->call.field[FIELD_STACK], last.id);
        SHARED_STORE(open->call.present, open->call.present | 1U << FIELD_STACK);
    }
}

const struct name *stacks_name_script(void)
{
    static THREAD_LOCAL struct {
        uint64_t hash;
        const struct name *name;
    } last;
    struct stack_parts parts = {0};
    if (hash_script(&parts, interpreter_enter()) != last.hash)
        last.name = parts.top ? new_stack(&parts) : NULL;
    last.hash = parts.script_hash;
    interpreter_leave();
    return last.name;
}
