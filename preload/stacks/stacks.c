/*
 * Walks a stack by the unwind cache, and knows it again by its hash. A stack that has been seen
 * before needs no lock and no vector register, and on the thread's own stack no system call.
 */
#include "preload/stacks/stacks.h"

#include "buffer/lock.h"
#include "dump/read/stacks.h"
#include "preload/base/slow_path.h"
#include "preload/base/stack_bounds.h"
#include "preload/session/config.h"
#include "preload/session/session.h"
#include "preload/stacks/unwind_cache.h"

#define KNOWN_LIMIT (1U << 17)

/* Half of the room for names is left to kernels. */
#define TEXT_LIMIT (NAMES_MAX_SIZE / 2)

#if defined(__aarch64__)
#define PC_MASK (((uintptr_t)1 << 48) - 1) /* the rest may be a signature */
#else
#define PC_MASK UINTPTR_MAX
#endif

/* From a stack's hash to its id, once its name would outlast a kill. */
static struct handle_map known;

static _Atomic size_t text_size;
static atomic_bool is_full;
static char complaint[512];

struct stack_walk {
    const uint64_t *start;
    uintptr_t unknown_pc;
    uint64_t hash;
    uint32_t id;
    bool is_cut;
    bool has_loader_lock;
    bool is_wary; /* of entries for what may have been unloaded */
    struct out *text;
};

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

/* What fails this could be taken for a free or a forgotten entry. */
ALWAYS_INLINE bool is_code(uintptr_t pc)
{
    return (intptr_t)pc >= (intptr_t)SMALLEST_PAGE;
}

ALWAYS_INLINE uint64_t stop_at(struct stack_walk *walk, uintptr_t unknown_pc)
{
    if (walk)
        walk->unknown_pc = unknown_pc;
    return 0;
}

/* The stack's hash; or 0 at an address that has no entry. `walk` is null on the quick way. */
ALWAYS_INLINE uint64_t walk_stack(const uint64_t *start, struct stack_walk *walk)
{
    /* Both trampolines keep the caller's registers just below its stack arguments. */
    uintptr_t sp = (uintptr_t)start;
    uintptr_t pc = start[-1] & PC_MASK;
    uintptr_t fp = start[-2];
    struct stack_bounds bounds = stack_bounds_of_thread();
    if (UNLIKELY(sp - 1 - bounds.low >= bounds.size))
        bounds = stack_bounds_at(sp - 1);
    uint64_t hash = 0;
    if (UNLIKELY(!is_code(pc)))
        return 1;
    struct unwind_entry *entry = unwind_cache_find(pc);
    if (UNLIKELY(!entry))
        return stop_at(walk, pc);
    for (unsigned left = STACK_DEPTH;;) {
        if (walk && walk->is_wary && entry->may_be_unloaded)
            return stop_at(walk, pc);
        uint128 product = (uint128)(hash ^ entry->frame) * 0x9e3779b97f4a7c15U;
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
        if (walk && entry->frame)
            stack_write_frame(walk->text, entry->frame);

        const struct unwind_step *step = &entry->step;
        uintptr_t fp_base = sp = (step->is_from_fp ? fp : sp) + step->sp_offset;
        if (UNLIKELY(step->form != STEP_USUAL)) {
            if (step->form == STEP_NONE)
                return hash | 1;
            fp_base = fp;
            sp = stack_bounds_read(&bounds, sp);
        }
        pc = stack_bounds_read(&bounds, sp + step->pc_offset) & PC_MASK;
        if (step->saves_fp)
            fp = stack_bounds_read(&bounds, fp_base + step->fp_offset);
        if (UNLIKELY(!--left)) {
            if (walk)
                walk->is_cut = pc;
            return hash | 1;
        }

        struct unwind_entry *guess = atomic_load_explicit(&entry->caller, memory_order_relaxed);
        if (LIKELY(unwind_entry_is_for(guess, pc))) {
            entry = guess;
            continue;
        }
        if (!is_code(pc))
            return hash | 1;
        struct unwind_entry *found = unwind_cache_find(pc);
        if (!found)
            return stop_at(walk, pc);
        if (walk && guess == entry)
            atomic_store(&entry->caller, found);
        entry = found;
    }
}

static uint32_t add_stack(uint64_t hash, struct out *text)
{
    static _Atomic uint32_t count;
    if (atomic_load(&count) >= KNOWN_LIMIT || atomic_load(&text_size) >= TEXT_LIMIT)
        return 0;
    uint32_t id = names_add(NAME_STACK, CATEGORY_OTHER, out_string(text));
    session_catch_up();
    if (!id || !tables_lock())
        return 0;
    if (!handle_map_held_find(&known, hash)) {
        handle_map_held_put(&known, hash, (struct handle_value){.first = id});
        atomic_fetch_add(&count, 1);
        atomic_fetch_add(&text_size, text->size);
    }
    tables_unlock();
    return id;
}

/* The whole walk is one visit, so that no other thread can forget an entry just learnt. */
static void walk_locked(struct modules *modules, void *argument)
{
    struct stack_walk *walk = argument;
    walk->is_wary = !unwind_cache_catch_up() && !walk->has_loader_lock;
    do
        walk->text->size = 0;
    while (!(walk->hash = walk_stack(walk->start, walk)) &&
           unwind_cache_learn(modules, walk->unknown_pc, !walk->has_loader_lock));
}

static void learn_on_slow_path(void *argument)
{
    struct stack_walk *walk = argument;
    /* A handler has interrupted the holder of the lock that names need. */
    if (!tables_lock()) {
        atomic_fetch_add(&session->lost_stacks, 1);
        return;
    }
    tables_unlock();
    OUT_STRING(text, NAME_MAX_LENGTH + 1);
    walk->text = &text;
    /* The loader's lock is taken only for a stack that leads through what was opened later. */
    modules_visit_for((uintptr_t)&known, walk_locked, walk);
    if (!walk->hash) {
        walk->has_loader_lock = true;
        modules_visit(walk_locked, walk);
    }
    walk->text = NULL;
    if (walk->is_cut)
        names_add(NAME_UNSEEN, CATEGORY_OTHER, "the outer frames of stacks more than 128 deep");
    if (walk->hash && !(walk->id = (uint32_t)handle_map_first(&known, walk->hash)))
        walk->id = add_stack(walk->hash, &text);
    if (!walk->id)
        names_add(
            NAME_UNSEEN, CATEGORY_OTHER,
            "the stacks of some calls: there are more distinct stacks than there is room for");
    session_catch_up();
    atomic_store(&is_full, !walk->id);
}

static COLD uint32_t learn(const uint64_t *start)
{
    struct stack_walk walk = {.start = start};
    if (!atomic_load(&is_full) || atomic_load(&modules_closings))
        slow_path_run(learn_on_slow_path, &walk);
    return walk.id;
}

void stacks_capture(const uint64_t *start, struct call *call)
{
    /* Acquire: what was unloaded has been forgotten. Pairs with unwind_cache_catch_up(). */
    uint64_t hash =
        atomic_load_explicit(&modules_closings, memory_order_acquire) ? 0 : walk_stack(start, NULL);
    uint32_t id = hash ? (uint32_t)handle_map_try_constant(&known, hash) : 0;
    if (LIKELY(id) || (id = learn(start)))
        call_set(call, FIELD_STACK, id);
}
