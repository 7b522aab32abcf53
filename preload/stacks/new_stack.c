/* Puts each Python frame inside the native frame that runs it. */
#include "preload/stacks/new_stack.h"

#include "buffer/lock.h"
#include "preload/base/slow_path.h"
#include "preload/session/config.h"
#include "preload/session/session.h"
#include "preload/stacks/stack_ids.h"

static atomic_bool is_full;

struct learning {
    const struct stack_parts *parts;
    const struct name *name;
};

/* The whole walk is one visit, so that no other thread can forget an entry just learnt. */
static void walk_locked(struct modules *modules, void *argument)
{
    struct stack_walk *walk = argument;
    walk->is_wary = !unwind_cache_catch_up() && !walk->has_loader_lock;
    do
        walk->count = 0;
    while (!(walk->hash = walk_stack(walk->start, walk)) &&
           unwind_cache_learn(modules, walk->unknown_pc, !walk->has_loader_lock));
}

/* Only libunwind needs the loader's lock, and only for what was opened later. */
static void walk_natively(struct stack_walk *walk)
{
    modules_visit_for((uintptr_t)&is_full, walk_locked, walk);
    if (walk->hash)
        return;
    walk->has_loader_lock = true;
    (config.options.level == LEVEL_STACKS ? modules_visit : modules_visit_gently)(walk_locked,
                                                                                  walk);
}

static void write_frames(struct out *text, const struct stack_walk *walk,
                         const struct script_frames *script)
{
    size_t next = 0;
    for (const struct native_frame *native = walk->frames; native < walk->frames + walk->count;
         native++) {
        if (next < script->count && !script->places[next] &&
            native->pc - interpreter.evaluator <= interpreter.evaluator_size)
            stack_write_frame(text, script->frames[next++]);
        while (next < script->count && script->places[next] && script->places[next] < native->end)
            stack_write_frame(text, script->frames[next++]);
        stack_write_frame(text, native->frame);
    }
    while (next < script->count)
        stack_write_frame(text, script->frames[next++]);
}

static void learn_on_slow_path(void *argument)
{
    struct learning *learning = argument;
    const struct stack_parts *parts = learning->parts;
    /* A handler has interrupted the holder of the lock that names need. */
    if (!tables_lock()) {
        atomic_fetch_add(&session->lost_stacks, 1);
        return;
    }
    tables_unlock();
    struct stack_walk walk = {parts->start, .hash = !parts->start};
    if (parts->start)
        walk_natively(&walk);
    struct script_frames script = {0};
    if (parts->top)
        script_frames_read(&script, parts->top);
    OUT_STRING(text, NAME_MAX_LENGTH + 1);
    write_frames(&text, &walk, &script);
    if (parts->beneath)
        out_format(&text, "%s%s", text.size ? " " : "", parts->beneath->text);
    if (text.error)
        text.size = (size_t)((char *)memrchr(text.data, ' ', text.size) - text.data);
    if (walk.is_cut || script.is_cut || text.error)
        names_add(NAME_UNSEEN, CATEGORY_OTHER, "the outer frames of stacks more than 128 deep");
    if (walk.hash)
        learning->name = stack_ids_add(walk.hash ^ parts->script_hash, out_string(&text));
    if (!learning->name)
        names_add(
            NAME_UNSEEN, CATEGORY_OTHER,
            "the stacks of some calls: there are more distinct stacks than there is room for");
    session_catch_up();
    atomic_store(&is_full, !learning->name);
}

const struct name *new_stack(const struct stack_parts *parts)
{
    struct learning learning = {parts, NULL};
    if (!atomic_load(&is_full) || (parts->start && atomic_load(&modules_closings)))
        slow_path_run(learn_on_slow_path, &learning);
    return learning.name;
}
