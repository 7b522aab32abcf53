/*
 * No list is copied at a new peak. The peak only gets a new number, and an owner that has not
 * changed since then notes what it has before it does.
 */
#include "tools/views/memory.h"

struct device_level {
    struct device_memory memory;
    uint64_t bytes;
    uint64_t moments[MEMORY_MOMENTS]; /* how many there have been */
    uint64_t failure_end_ns;
    const struct trace *failed_trace;
    uint32_t failed_stack;
    struct device_memory *merged;
};

/* A process's share of a device. */
struct account {
    struct device_level *level;
    const struct trace *trace;
    uint64_t end_ns; /* of its process */
    uint64_t bytes;
    bool has_holes; /* some of its calls have no row */
};

/* The allocations of one stack, or without stacks of one function. */
struct owner_state {
    struct account *account;
    const char *function; /* null for what no row explains */
    uint32_t stack;
    uint64_t last_size;
    struct holding now;
    struct holding at[MEMORY_MOMENTS];
    uint64_t moments[MEMORY_MOMENTS]; /* that `at` is for */
};

struct memory_state {
    struct set levels;
    struct set accounts;
    struct set owners;
    struct map allocations; /* by account and handle: the owner */
    uint64_t next_end_ns;   /* no account ends before this */
    bool is_in_window;
};

static struct account *account_of(struct memory_state *state, const struct operation *call)
{
    const struct trace *trace = operation_trace(call);
    uint32_t ordinal = call->device == NO_ORDINAL ? 0 : call->device;
    struct account *account =
        set_numbered(&state->accounts, (uintptr_t)trace,
                     (uint64_t)call->function->family << 32 | ordinal, sizeof(*account));
    if (account->level)
        return account;
    struct host_device own = {trace->process.host,
                              trace_device(trace, call->function->api, ordinal)};
    *account = (struct account){NULL, trace, call->thread->process->end_ns, 0,
                                trace->was_paused || trace->narrowed || trace_missing_rows(trace)};
    state->next_end_ns = LESSER(state->next_end_ns, account->end_ns);
    SET_EACH (struct device_level, level, state->levels)
        if (host_device_is_same(&level->memory.identity, &own))
            account->level = level;
    if (!account->level) {
        account->level =
            set_numbered(&state->levels, set_count(&state->levels) + 1, 0, sizeof(*account->level));
        account->level->memory.identity = own;
    }
    return account;
}

static struct owner_state *owner_of(struct memory_state *state, struct account *account,
                                    const struct operation *call)
{
    struct owner_state *owner = set_numbered(&state->owners, (uintptr_t)account,
                                             !call         ? 0
                                             : call->stack ? (uint64_t)call->stack << 32
                                                           : call->function->id + 1U,
                                             sizeof(*owner));
    if (!owner->account) {
        *owner = (struct owner_state){
            .account = account, call ? call->function->name : NULL, call ? call->stack : 0};
        memcpy(owner->moments, account->level->moments, sizeof(owner->moments));
    }
    return owner;
}

static void catch_up(struct owner_state *owner)
{
    for (size_t i = 0; i < MEMORY_MOMENTS; i++) {
        if (owner->moments[i] != owner->account->level->moments[i])
            owner->at[i] = owner->now;
        owner->moments[i] = owner->account->level->moments[i];
    }
}

static void gain(struct owner_state *owner, uint64_t bytes)
{
    catch_up(owner);
    owner->now.bytes += bytes;
    owner->now.allocations++;
    owner->last_size = bytes;
    owner->account->bytes += bytes;
    owner->account->level->bytes += bytes;
}

/* Returns what the owner did not have. */
static uint64_t lose(struct owner_state *owner, uint64_t bytes)
{
    uint64_t lost = LESSER(bytes, owner->now.bytes);
    catch_up(owner);
    owner->now.bytes -= lost;
    owner->now.allocations = owner->now.bytes ? GREATER(owner->now.allocations, 2) - 1 : 0;
    owner->account->bytes -= lost;
    owner->account->level->bytes -= lost;
    return bytes - lost;
}

/* The end of a context or of a mapping names no allocation. Its size is the best clue. */
static void lose_unnamed(struct memory_state *state, const struct account *account, uint64_t bytes)
{
    for (int pass = 0; pass < 2; pass++)
        SET_EACH (struct owner_state, owner, state->owners) {
            if (!bytes)
                return;
            if (owner->account == account && owner->now.bytes &&
                (pass || owner->last_size == bytes))
                bytes = lose(owner, bytes);
        }
}

/* A process's end frees all that it has. */
static void close_accounts(struct memory_state *state, uint64_t now_ns)
{
    state->next_end_ns = UINT64_MAX;
    SET_EACH (struct owner_state, owner, state->owners)
        if (owner->account->end_ns < now_ns)
            lose(owner, owner->now.bytes);
    SET_EACH (const struct account, account, state->accounts)
        if (account->end_ns >= now_ns)
            state->next_end_ns = LESSER(state->next_end_ns, account->end_ns);
}

static void note_peak(struct device_level *level)
{
    if (level->bytes <= level->memory.peak_bytes)
        return;
    level->memory.peak_bytes = level->bytes;
    level->moments[AT_PEAK]++;
}

static void see_change(struct memory_state *state, const struct operation *call)
{
    struct account *account = account_of(state, call);
    uint64_t handle = record_get(call->record, FIELD_HANDLE, 0);
    if (call->flags & FLAG_ALLOCATES) {
        struct owner_state *owner = owner_of(state, account, call);
        gain(owner, call->bytes);
        if (handle)
            *map_at(&state->allocations, (uintptr_t)account, handle) = (uintptr_t)owner;
    } else {
        struct owner_state *owner =
            (struct owner_state *)map_get(&state->allocations, (uintptr_t)account, handle);
        if (owner)
            map_remove(&state->allocations, (uintptr_t)account, handle);
        else if (account->has_holes)
            owner = owner_of(state, account, NULL);
        lose_unnamed(state, account, owner ? lose(owner, call->bytes) : call->bytes);
    }
    uint64_t told = record_get(call->record, FIELD_ALLOCATED, account->bytes);
    if (account->has_holes && told > account->bytes)
        gain(owner_of(state, account, NULL), told - account->bytes);
    else if (account->has_holes)
        lose_unnamed(state, account, account->bytes - told);
    note_peak(account->level);
}

/* A runtime's failure comes first, and its driver's inside it. */
static void see_failure(struct memory_state *state, const struct operation *call)
{
    struct device_level *level = account_of(state, call)->level;
    if (call->marks & MARK_IS_INNER && call->start_ns <= level->failure_end_ns)
        return;
    level->moments[AT_FAILURE]++;
    level->failure_end_ns = operation_end_ns(call);
    level->failed_trace = operation_trace(call);
    level->failed_stack = call->stack;
    level->memory.failed_function = text_keep(call->function->name);
    level->memory.failed_bytes = call->bytes;
    level->memory.bytes_at_failure = level->bytes;
}

static void enter_window(struct memory_state *state, uint64_t from_ns)
{
    close_accounts(state, from_ns);
    state->is_in_window = true;
    SET_EACH (struct device_level, level, state->levels) {
        level->memory = (struct device_memory){.identity = level->memory.identity, level->bytes};
        level->moments[AT_PEAK]++;
    }
}

static bool see(const struct task *task, const struct batch *batch)
{
    struct memory_state *state = task->state;
    const struct inputs *window = task->analysis->window;
    uint64_t from_ns = window ? inputs_from_ns(window) : 0;
    uint64_t to_ns = window ? inputs_wall_ns(window) : UINT64_MAX;
    BATCH_EACH (call, batch) {
        if (LIKELY(!(call->flags & (FLAG_ALLOCATES | FLAG_FREES | FLAG_FAILED))))
            continue;
        if (call->start_ns >= to_ns)
            return false;
        if (!state->is_in_window && call->start_ns >= from_ns)
            enter_window(state, from_ns);
        if (call->start_ns > state->next_end_ns)
            close_accounts(state, call->start_ns);
        if (!(call->flags & FLAG_FAILED))
            see_change(state, call);
        else if (call->function->role == ROLE_ALLOCATE)
            see_failure(state, call);
    }
    must(state->allocations.error);
    return !batch->count || batch->operations[batch->count - 1].start_ns < to_ns;
}

static void use_trace(struct sources *sources, const struct trace *trace)
{
    if (sources->trace == trace)
        return;
    sources_free(sources);
    *sources = (struct sources){.trace = trace};
}

static void add_holder(struct memory_result *result, struct sources *sources,
                       struct owner_state *owner)
{
    struct device_memory *memory = owner->account->level->merged;
    catch_up(owner);
    if (!memory->failed_function)
        owner->at[AT_FAILURE] = (struct holding){0};
    if (!owner->at[AT_PEAK].bytes && !owner->at[AT_FAILURE].bytes)
        return;
    use_trace(sources, owner->account->trace);
    struct source caller = sources_caller(sources, owner->stack);
    const char *label = owner->function ? owner->function : "(calls that have no row)";
    struct memory_holder wanted = {.memory = memory,
                                   caller.line ? caller.file : NULL,
                                   caller.line,
                                   caller.label ? caller.label : text_keep(label),
                                   text_keep(stack_library(sources->trace, owner->stack))};
    struct memory_holder *holder =
        set_at(&result->holders, &wanted, offsetof(struct memory_holder, at), sizeof(wanted));
    for (size_t i = 0; i < MEMORY_MOMENTS; i++) {
        holder->at[i].bytes += owner->at[i].bytes;
        holder->at[i].allocations += owner->at[i].allocations;
    }
    if (!memory->largest || holder->at[AT_PEAK].bytes > memory->largest->at[AT_PEAK].bytes)
        memory->largest = holder;
}

static void merge(const struct task *task, void *whole)
{
    struct memory_state *state = task->state;
    struct memory_result *result = whole;
    struct sources sources = {0};
    if (!state->is_in_window)
        enter_window(state, task->analysis->window ? inputs_from_ns(task->analysis->window) : 0);
    SET_EACH (struct device_level, level, state->levels) {
        level->merged = set_numbered(&result->devices, set_count(&result->devices) + 1, 0,
                                     sizeof(*level->merged));
        *level->merged = level->memory;
        if (!level->memory.failed_function)
            continue;
        use_trace(&sources, level->failed_trace);
        level->merged->failed_caller = sources_caller(&sources, level->failed_stack);
    }
    SET_EACH (struct owner_state, owner, state->owners)
        add_holder(result, &sources, owner);
    sources_free(&sources);
    set_free(&state->levels);
    set_free(&state->accounts);
    set_free(&state->owners);
    map_free(&state->allocations);
}

static void finish(const struct analysis *analysis, void *whole)
{
    struct memory_result *result = whole;
    set_sort_largest_first(&result->devices, offsetof(struct device_memory, peak_bytes));
    set_sort_largest_first(&result->holders, offsetof(struct memory_holder, at[AT_PEAK].bytes));
}

static void release(void *whole)
{
    set_free(&((struct memory_result *)whole)->devices);
    set_free(&((struct memory_result *)whole)->holders);
}

const struct analyzer memory_analyzer = {NEEDS_WHOLE_TRACES,
                                         GROUP_RANKS,
                                         sizeof(struct memory_state),
                                         sizeof(struct memory_result),
                                         .see = see,
                                         .merge = merge,
                                         .finish = finish,
                                         .release = release};
