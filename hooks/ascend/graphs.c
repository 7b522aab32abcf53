/* What each captured model holds, and whether an update of its tasks has changed that. */
#include "hooks/ascend/decoders.h"
#include "hooks/work_lists.h"

/* One of the captures under way has a conditional task. We do not know which, nor what it runs. */
static atomic_bool has_condition;

static struct handle_map captured; /* a model: {its capture} */
static struct handle_map contents; /* the capture of a model that lives: {its list} */

/* A group of tasks: {its capture's list at its beginning and, 32 bits up, at its end; that capture}
 */
static struct family_map groups;

/* A stream: {the list at which its open group began, or the group that it updates} */
static struct handle_map under_way;

/* By category, the captured call that counts: an operator is one launch, whatever it calls. */
static THREAD_LOCAL const struct call *outermost[CATEGORY_MEMSET];

/* What this thread's call has just ended. */
static THREAD_LOCAL struct handle_value ended; /* {its list, the capture} */

static struct captures *const captures = &vendors[VENDOR_HUAWEI].captures;

static enum category category_in_list(const struct function *function)
{
    return function->category == CATEGORY_COLLECTIVE ? CATEGORY_LAUNCH
           : function->category <= CATEGORY_MEMSET   ? function->category
                                                     : CATEGORY_OTHER;
}

/* A call lies at a higher address than those around it. */
uint64_t ascend_locate(struct call *call, const struct function *function, uint64_t handle)
{
    uint64_t stream = gpu_locate(call, function, handle);
    if (LIKELY(!call_is(call, FLAG_DEFERRED)))
        return stream;
    for (unsigned i = 0; i < COUNT_OF(outermost); i++) {
        if (outermost[i] >= call || !call_has(call, FIELD_DEPTH))
            outermost[i] = NULL;
        if (!outermost[i] && category_in_list(function) == i + 1)
            outermost[i] = call;
    }
    return stream;
}

DECODER(ascend_deferred)
{
    enum category category = category_in_list(function);
    if (category == CATEGORY_OTHER || outermost[category - 1] != invocation->call)
        return;
    outermost[category - 1] = NULL;
    work_list_append_call(&captures->lists, captures_of_call(captures, invocation->call),
                          invocation->call, category);
}

DECODER(ascend_condition_added)
{
    atomic_store(&has_condition, true);
}

static void forget_model(uint64_t model)
{
    struct handle_value capture;
    if (!handle_map_release(&captured, model, &capture))
        return;
    handle_map_forget(&contents, capture.first);
    family_map_end(&groups, capture.first);
}

/* The model may have tasks already. */
DECODER(ascend_capture_resumed)
{
    gpu_capture_begun(invocation, function);
    work_list_append(&captures->lists, captures_of_call(captures, invocation->call), 0);
    forget_model(argument(invocation, 2));
}

DECODER(ascend_capture_end)
{
    ended.second = captures_of_call(captures, invocation->call);
    ended.first = captures_end(captures, invocation->call);
    if (atomic_load(&has_condition))
        ended.first = 0;
    if (!captures_are_open(captures))
        atomic_store(&has_condition, false);
}

DECODER(ascend_capture_ended)
{
    uint64_t model = call_has(invocation->call, FIELD_STATUS) ? 0 : argument_written(invocation, 2);
    if (!model) {
        family_map_end(&groups, ended.second);
        return;
    }
    gpu_graph_numbered(invocation, function);
    forget_model(model);
    handle_map_create(&captured, model, (struct handle_value){ended.second, 0});
    handle_map_create(&contents, ended.second, (struct handle_value){ended.first, 0});
}

DECODER(ascend_graph_launch)
{
    gpu_graph_launch(invocation, function);
    uint64_t capture = handle_map_first(&captured, argument(invocation, 1));
    work_list_execute(invocation->call, handle_map_first(&contents, capture));
}

DECODER(ascend_graph_destroy)
{
    gpu_graph_destroy(invocation, function);
    forget_model(argument(invocation, 1));
}

static void keep_for_stream(const struct invocation *invocation, uint64_t value)
{
    handle_map_create(&under_way, argument(invocation, 1), (struct handle_value){value, 0});
}

static uint64_t take_from_stream(const struct invocation *invocation)
{
    struct handle_value kept;
    return handle_map_release(&under_way, argument(invocation, 1), &kept) ? kept.first : 0;
}

DECODER(ascend_group_begun)
{
    uint64_t capture = captures_of_call(captures, invocation->call);
    keep_for_stream(invocation, handle_map_first(&captures->lists, capture));
}

DECODER(ascend_group_ended)
{
    uint64_t capture = captures_of_call(captures, invocation->call);
    uint64_t ends = take_from_stream(invocation) | handle_map_first(&captures->lists, capture)
                                                       << 32;
    if (capture)
        family_map_create(&groups, argument_written(invocation, 2),
                          (struct handle_value){ends, capture});
}

DECODER(ascend_update_begun)
{
    gpu_capture_begun(invocation, function);
    keep_for_stream(invocation, argument(invocation, 2));
}

/* Takes the last item off a capture's list. False if it has none. */
static bool take_last(uint64_t *list, union work_list *last)
{
    if (work_list_read(*list, last) != WORK_PAIR_NUMBERS)
        return false;
    *list = last->numbers[0];
    return work_list_read(last->numbers[1], last) == WORK_ITEM_NUMBERS;
}

static bool does_the_same(uint64_t group_start, uint64_t group, uint64_t update)
{
    union work_list old;
    union work_list new;
    while (group != group_start)
        if (!take_last(&group, &old) || !take_last(&update, &new) ||
            !work_item_does_the_same(&old.item, &new.item))
            return false;
    return update == work_list_empty();
}

/* An update usually brings only new arguments. After any other, the model's work is not known. */
DECODER(ascend_update_ended)
{
    struct handle_value group;
    if (handle_map_get(&groups.members, take_from_stream(invocation), &group) &&
        !does_the_same((uint32_t)group.first, group.first >> 32, ended.first))
        handle_map_forget(&contents, group.second);
}
