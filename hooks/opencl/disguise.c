/* Turns profiling on for every queue, and answers the program's questions as if it were not. */
#include <string.h>

#include "hooks/opencl/timed_queue.h"

/* Words in a list of properties, with its end. A longer list is left alone. */
#define LIST_LIMIT 32

enum { KEPT_REAL = TIMING_KEPT_REAL, KEPT_PROPERTIES, KEPT_CHANGE };

static atomic_bool is_any_changed;

/* `changed` and `asked` are bits or lists, as the real function takes them. */
static uint64_t create_either(struct invocation *invocation, uint64_t changed, uint64_t asked,
                              int32_t *status)
{
    typedef uint64_t create(uint64_t context, uint64_t device, uint64_t properties,
                            int32_t * status);
    create *real = (create *)invocation->kept[KEPT_REAL];
    uint64_t *kept = invocation->kept;
    if (kept[KEPT_PROPERTIES] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE))
        kept[KEPT_CHANGE] = CHANGE_NONE;
    uint64_t context = argument(invocation, 1);
    uint64_t device = argument(invocation, 2);
    uint64_t queue = kept[KEPT_CHANGE] ? real(context, device, changed, status) : 0;
    if (queue)
        return queue;
    kept[KEPT_CHANGE] = CHANGE_NONE;
    return real(context, device, asked, status);
}

static uint64_t create_with_bits(uint64_t context, uint64_t device, uint64_t bits, int32_t *status,
                                 uint64_t unused, struct invocation *invocation)
{
    invocation->kept[KEPT_PROPERTIES] = bits;
    invocation->kept[KEPT_CHANGE] = CHANGE_BIT;
    return create_either(invocation, bits | CL_QUEUE_PROFILING_ENABLE, bits, status);
}

static uint64_t create_with_list(uint64_t context, uint64_t device, const uint64_t *asked,
                                 int32_t *status, uint64_t unused, struct invocation *invocation)
{
    uint64_t list[LIST_LIMIT];
    enum event_change change = asked ? CHANGE_PAIR : CHANGE_LIST;
    size_t size = 0;
    for (; asked && asked[size] && size + 5 <= LIST_LIMIT; size += 2) {
        list[size] = asked[size];
        list[size + 1] = asked[size + 1];
        if (asked[size] == CL_QUEUE_PROPERTIES) {
            invocation->kept[KEPT_PROPERTIES] = asked[size + 1];
            list[size + 1] |= CL_QUEUE_PROFILING_ENABLE;
            change = CHANGE_BIT_IN_LIST;
        }
    }
    list[size] = change == CHANGE_BIT_IN_LIST ? 0 : CL_QUEUE_PROPERTIES;
    list[size + 1] = CL_QUEUE_PROFILING_ENABLE;
    list[size + 2] = 0;
    invocation->kept[KEPT_CHANGE] = asked && asked[size] ? CHANGE_NONE : change;
    return create_either(invocation, (uintptr_t)list, (uintptr_t)asked, status);
}

static DECODER(queue_create)
{
    timing_stand_in(invocation, (uintptr_t)create_with_bits);
}

static DECODER(listed_queue_create)
{
    timing_stand_in(invocation, (uintptr_t)create_with_list);
}

static DECODER(queue_created)
{
    if (!timing_succeeded(invocation))
        return;
    if (invocation->kept[KEPT_CHANGE])
        is_any_changed = true;
    timed_queue_create(invocation, invocation->result[0], invocation->kept[KEPT_PROPERTIES],
                       (enum event_change)invocation->kept[KEPT_CHANGE]);
}

static int32_t give_original_list(uint64_t queue, uint32_t name, size_t room, void *to,
                                  size_t *needed, struct invocation *invocation)
{
    uint64_t list[LIST_LIMIT];
    size_t size = 0;
    int32_t status =
        ((info_function *)invocation->kept[KEPT_REAL])(queue, name, sizeof(list), list, &size);
    if (status != 0)
        return status;
    size_t count = size / sizeof(*list);
    for (size_t i = 0; i + 1 < count; i += 2)
        list[i + 1] &=
            list[i] == CL_QUEUE_PROPERTIES ? ~(uint64_t)CL_QUEUE_PROFILING_ENABLE : ~0ULL;
    if (invocation->kept[KEPT_CHANGE] == CHANGE_LIST) {
        count = 0;
    } else if (invocation->kept[KEPT_CHANGE] == CHANGE_PAIR && count >= 3) {
        count -= 2;
        list[count - 1] = 0;
    }
    if (to && room < count * sizeof(*list))
        return CL_INVALID_VALUE;
    if (to)
        memcpy(to, list, count * sizeof(*list));
    if (needed)
        *needed = count * sizeof(*list);
    return 0;
}

static DECODER(queue_info)
{
    struct timed_queue *queue = timed_queue_of(argument(invocation, 1));
    uint32_t name = (uint32_t)argument(invocation, 2);
    invocation->kept[KEPT_CHANGE] = queue ? queue->change : CHANGE_NONE;
    if (name == CL_QUEUE_PROPERTIES_ARRAY && invocation->kept[KEPT_CHANGE] > CHANGE_BIT)
        timing_stand_in(invocation, (uintptr_t)give_original_list);
    /* In some runtimes each event has a reference to its queue. */
    if (name == CL_QUEUE_REFERENCE_COUNT)
        timed_queue_collect(queue, invocation->sink);
}

static void hide_bit(const struct invocation *invocation, unsigned number)
{
    unsigned char *lowest = (unsigned char *)argument(invocation, number);
    if (lowest && invocation->kept[KEPT_CHANGE] && timing_succeeded(invocation))
        *lowest &= (unsigned char)~CL_QUEUE_PROFILING_ENABLE;
}

static DECODER(queue_info_given)
{
    if ((uint32_t)argument(invocation, 2) == CL_QUEUE_PROPERTIES)
        hide_bit(invocation, 4);
}

/* OpenCL 1.0 could change a queue's properties afterwards. The program gets what it asks for. */
static DECODER(queue_property_set)
{
    struct timed_queue *queue = timed_queue_of(argument(invocation, 1));
    if (!queue || !timing_succeeded(invocation))
        return;
    bool is_enabled = (uint32_t)argument(invocation, 3);
    invocation->kept[KEPT_CHANGE] = queue->change;
    hide_bit(invocation, 4);
    if (argument(invocation, 2) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        queue->is_in_order = !is_enabled;
    if (argument(invocation, 2) & CL_QUEUE_PROFILING_ENABLE) {
        queue->change = CHANGE_NONE;
        queue->is_profiled = queue->is_profiled && is_enabled;
    }
}

static int32_t have_no_times(void)
{
    return CL_PROFILING_INFO_NOT_AVAILABLE;
}

static DECODER(event_times)
{
    const struct timed_queue *queue =
        is_any_changed ? timed_queue_of_event(invocation, argument(invocation, 1)) : NULL;
    if (queue && queue->change)
        invocation->real = (uintptr_t)have_no_times;
}

static DECODER(event_info)
{
    uint64_t event = argument(invocation, 1);
    if ((uint32_t)argument(invocation, 2) == CL_EVENT_REFERENCE_COUNT)
        invocation->kept[KEPT_CHANGE] =
            timed_queue_holds(timed_queue_of_event(invocation, event), invocation->sink, event);
}

static DECODER(event_info_given)
{
    uint32_t *references = (uint32_t *)argument(invocation, 4);
    if (references && invocation->kept[KEPT_CHANGE] && timing_succeeded(invocation))
        *references -= *references > 1;
}

const struct timing opencl_queue_timing = {queue_create, queue_created};
const struct timing opencl_listed_queue_timing = {listed_queue_create, queue_created};
const struct timing opencl_queue_info_timing = {queue_info, queue_info_given};
const struct timing opencl_queue_property_timing = {NULL, queue_property_set};
const struct timing opencl_event_times_timing = {event_times, NULL};
const struct timing opencl_event_info_timing = {event_info, event_info_given};
