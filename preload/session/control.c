/* Sets the switches from the options, shares them, and changes them for the program. */
#include "preload/session/control.h"

#include <sys/mman.h>

#include "hooks/hook.h"
#include "preload/base/slow_path.h"
#include "preload/options/glob.h"
#include "preload/session/config.h"
#include "preload/session/session.h"

/* As large as a page can be here. */
#if defined(__x86_64__)
#define PAGE_ALIGNMENT 4096
#else
#define PAGE_ALIGNMENT PAGES_UNIT
#endif

_Alignas(PAGE_ALIGNMENT) char switches_page[PAGES_UNIT];

_Static_assert(sizeof(struct switches) <= PAGES_UNIT && offsetof(struct switches, skip) == 0,
               "see the trampolines");

/* The parent's, all but the windows. */
static char inherited[offsetof(struct switches, window_count)];
static bool has_inherited;
static THREAD_LOCAL bool has_bequeathed;

/* A forked child keeps its parent's sites, and with them what they leave out. */
static _Atomic uint32_t excluded;

void control_note_excluded(enum category category)
{
    excluded |= 1U << category;
    SWITCHES->narrowed |= 1U << category;
}

static void clear_page(void)
{
    SWITCHES->due_ticks = UINT64_MAX;
    SWITCHES->attention = SWITCH_ALWAYS;
    SWITCHES->skip = SWITCH_ALWAYS;
}

void control_before_fork(void)
{
    if ((has_bequeathed = SWITCHES->trace_id))
        memcpy(inherited, switches_page, sizeof(inherited));
}

void control_after_fork(void)
{
    has_bequeathed = false;
}

void control_begin(void)
{
    const struct options *options = &config.options;
    if (SWITCHES->trace_id) {
        /* Times and steps are counted anew from the fork. */
        has_inherited = !options->delay_ns && !options->duration_ns && !options->steps.count;
        if (!has_bequeathed)
            memcpy(inherited, switches_page, sizeof(inherited));
        (void)mmap(switches_page, PAGES_UNIT, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    }
    has_bequeathed = false;
    clear_page();
}

void control_open(void)
{
    const struct options *options = &config.options;
    struct switches *switches = SWITCHES;
    uint64_t origin_ns = session->process.origin.monotonic_ns;
    session_share(&(struct area){switches_page, PAGES_UNIT, .name = LIVE_SWITCHES}, PAGES_UNIT);
    /* A child's trampoline reads the page before any code of ours can give it one of its own. */
    madvise(switches_page, PAGES_UNIT, MADV_DOFORK);
    if (has_inherited) {
        memcpy(switches_page, inherited, sizeof(inherited));
        switches->lock = 0;
        switches->trace_id = 0;
        switches->is_on = false;
        switches->has_missed_work = false;
    } else {
        switches->configured = options->interest;
        switches->duration_ns = options->duration_ns;
        switches->start_at_ns = options->delay_ns ? origin_ns + options->delay_ns : 0;
        if (!options->starts_paused && !options->delay_ns && !options->steps.count)
            switches_turn(switches, true);
    }
    switches->narrowed = excluded;
    switches_unlock(switches, origin_ns);
    /* Release: it is whole before it is this trace's. Pairs with live_view_switches(). */
    __atomic_store_n(&switches->trace_id, session->process.id, __ATOMIC_RELEASE);
}

/* A tick's length is known only roughly, so a timer is approached in ever shorter steps. */
static void plan_next_look(struct switches *switches, struct clock_pair now)
{
    uint64_t at_ns = LESSER(switches->start_at_ns - 1, switches->stop_at_ns - 1) + 1;
    if (at_ns <= now.monotonic_ns)
        return;
    uint128 ticks =
        (uint128)((at_ns - now.monotonic_ns) / 16 * 15) * (now.ticks - clock_start.ticks);
    uint64_t unplanned = 0;
    atomic_compare_exchange_strong(
        &switches->due_ticks, &unplanned,
        now.ticks + (uint64_t)(ticks / GREATER(now.monotonic_ns - clock_start.monotonic_ns, 1)));
}

struct switch_change {
    void (*make)(const struct switch_change *change); /* or null */
    bool is_on;
    const void *subject;
    size_t count;
};

static void change_on_slow_path(void *argument)
{
    const struct switch_change *change = argument;
    struct clock_pair now = clock_pair_now();
    switches_lock(SWITCHES, now.monotonic_ns);
    if (change->make)
        change->make(change);
    switches_unlock(SWITCHES, now.monotonic_ns);
    plan_next_look(SWITCHES, now);
}

static void turn(const struct switch_change *change)
{
    switches_turn(SWITCHES, change->is_on);
}

void control_turn(bool is_on)
{
    slow_path_run(change_on_slow_path, &(struct switch_change){turn, is_on, NULL, 0});
}

/* The options still have their say: on the devices, the categories and the models. */
static void turn_devices(const struct switch_change *change)
{
    const uint32_t *devices = change->subject;
    const struct device_set *allowed = &config.options.interest.devices;
    struct interest interest = config.options.interest;
    interest.devices = (struct device_set){{0}};
    for (size_t i = 0; i < change->count; i++) {
        uint32_t device = LESSER(devices[i], SWITCH_DEVICES - 1);
        if (device_set_is_empty(allowed) || device_set_has(allowed, device))
            interest.devices.bits[device / 64] |= (uint64_t)1 << device % 64;
    }
    if (!device_set_is_empty(&interest.devices))
        (change->is_on ? switches_start : switches_stop)(SWITCHES, &interest);
}

void control_turn_devices(const uint32_t *devices, size_t count, bool is_on)
{
    slow_path_run(change_on_slow_path,
                  &(struct switch_change){turn_devices, is_on, devices, count});
}

static void subscribe(const struct switch_change *change)
{
    struct interest interest = {0};
    memcpy(interest.models, change->subject, strnlen(change->subject, MODEL_PATTERN_SIZE - 1));
    if (*interest.models && !change->is_on)
        switches_stop(SWITCHES, &interest);
    else if (*interest.models && switches_start(SWITCHES, &interest) != 0)
        names_add(NAME_UNSEEN, CATEGORY_OTHER,
                  "the calls of some models: there were more than 64 subscriptions at once");
}

void control_subscribe(const char *pattern, bool is_on)
{
    slow_path_run(change_on_slow_path, &(struct switch_change){subscribe, is_on, pattern, 0});
}

static void note_model_scopes(const struct switch_change *change)
{
    SWITCHES->has_model_scopes = true;
}

void control_note_model_scopes(void)
{
    if (!SWITCHES->has_model_scopes)
        slow_path_run(change_on_slow_path,
                      &(struct switch_change){note_model_scopes, true, NULL, 0});
}

static void note_missed_work(const struct switch_change *change)
{
    SWITCHES->has_missed_work = true;
}

void control_note_call(enum category category)
{
    if (!SWITCHES->has_missed_work && !SWITCHES->window_count && WORK_CATEGORIES >> category & 1)
        slow_path_run(change_on_slow_path,
                      &(struct switch_change){note_missed_work, true, NULL, 0});
}

static void note_captures_on_slow_path(void *unused)
{
    switches_keep_work(SWITCHES, &hook_captures);
}

void control_note_captures(void)
{
    slow_path_run(note_captures_on_slow_path, NULL);
}

void control_look_at_timers(void)
{
    slow_path_run(change_on_slow_path, &(struct switch_change){NULL, false, NULL, 0});
}

bool control_is_subscribed(uint64_t model, unsigned category, uint64_t device)
{
    const char *name = names_string(model);
    const struct subscription *each = SWITCHES->subscriptions;
    for (uint32_t left = LESSER(SWITCHES->subscriptions_used, SUBSCRIPTION_LIMIT); name && left;
         left--, each++)
        if (each->count && each->categories & category &&
            (device == NO_DEVICE || device_set_has(&each->devices, device)) &&
            !each->model[MODEL_PATTERN_SIZE - 1] && glob_names_model(each->model, name))
            return true;
    return false;
}
