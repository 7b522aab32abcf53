/* What a program tells Ascend's profiler: starts and stops, subscriptions and steps. */
#include <string.h>

#include "buffer/switches.h"
#include "hooks/annotator.h"
#include "hooks/ascend/decoders.h"

#define LISTED_LIMIT 128

/* aclprofStepTag */
enum { STEP_START, STEP_END };

static struct handle_map configs;    /* an aclprofConfig: a bit for each of its devices */
static struct handle_map subscribed; /* a model's id plus one: {its name}, once for each time */

DECODER(ascend_devices_listed)
{
    const uint32_t *devices = invocation->result[0] ? argument_pointer(invocation, 1) : NULL;
    uint64_t bits[LISTED_LIMIT / 64] = {0};
    for (uint32_t i = 0; devices && i < (uint32_t)argument(invocation, 2); i++)
        if (devices[i] < LISTED_LIMIT)
            bits[devices[i] / 64] |= (uint64_t)1 << devices[i] % 64;
    handle_map_create(&configs, invocation->result[0], (struct handle_value){bits[0], bits[1]});
}

DECODER(ascend_devices_forget)
{
    handle_map_forget(&configs, argument(invocation, 1));
}

/* A configuration that lists no device, or could not be made, stands for all. */
static void turn(const struct invocation *invocation, bool is_on)
{
    struct handle_value bits;
    uint32_t devices[LISTED_LIMIT];
    size_t count = 0;
    bool is_known = handle_map_get(&configs, argument(invocation, 1), &bits);
    for (uint32_t device = 0; is_known && device < LISTED_LIMIT; device++)
        if ((device < 64 ? bits.first : bits.second) >> device % 64 & 1)
            devices[count++] = device;
    if (count)
        invocation->linker->annotator->turn_devices(devices, count, is_on);
    else
        invocation->linker->annotator->turn_for_runtime(is_on);
}

DECODER(ascend_profiler_started)
{
    turn(invocation, true);
}

DECODER(ascend_profiler_stopped)
{
    turn(invocation, false);
}

/* A name that is too long for a pattern gives way to the id at its end. */
static void subscribe(const struct invocation *invocation, uint64_t model, bool is_on)
{
    const char *name = names_string(model);
    if (name)
        invocation->linker->annotator->subscribe_for_runtime(
            strlen(name) < MODEL_PATTERN_SIZE ? name : strrchr(name, '#') + 1, is_on);
}

/* The name is kept, because the model may be unloaded before its subscribers leave. */
DECODER(ascend_subscribed)
{
    uint32_t id = (uint32_t)argument(invocation, 1);
    uint64_t key = (uint64_t)id + 1;
    uint64_t model = ascend_model(function, id);
    struct handle_value earlier;
    while (handle_map_get(&subscribed, key, &earlier) && earlier.first != model) {
        subscribe(invocation, earlier.first, false);
        handle_map_release(&subscribed, key, &earlier);
    }
    handle_map_share(&subscribed, key, (struct handle_value){model, 0});
    subscribe(invocation, model, true);
}

DECODER(ascend_unsubscribed)
{
    uint64_t key = (uint64_t)(uint32_t)argument(invocation, 1) + 1;
    struct handle_value model;
    if (!handle_map_get(&subscribed, key, &model))
        return;
    subscribe(invocation, model.first, false);
    handle_map_release(&subscribed, key, &model);
}

DECODER(ascend_step_told)
{
    uint32_t tag = (uint32_t)argument(invocation, 2);
    if (tag == STEP_START)
        invocation->linker->annotator->step();
    if (tag == STEP_END)
        invocation->linker->annotator->step_end();
}
