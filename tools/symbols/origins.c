/* Keeps a short list of functions for each stack. */
#include "tools/symbols/origins.h"

#include <stdlib.h>

#include "tools/base/messages.h"

/* The first place is for the calls without a stack. */
static size_t stack_places(const struct trace *trace)
{
    return GREATER(VECTOR_COUNT(trace->stacks, uint32_t), 1);
}

void origins_init(struct origins *origins, const struct trace *traces, size_t count)
{
    *origins = (struct origins){traces, count, must_have(calloc(count, sizeof(*origins->each)))};
    size_t without = 0;
    for (size_t i = 0; i < count; i++) {
        origins->each[i].sources.trace = &traces[i];
        origins->each[i].by_stack = must_have(calloc(stack_places(&traces[i]), sizeof(void *)));
        without += traces[i].process.level < LEVEL_STACKS;
    }
    if (without)
        say("warning: %zu trace%s recorded without call stacks", without,
            without == 1 ? " was" : "s were");
}

void origins_free(struct origins *origins)
{
    for (struct origins_of_trace *one = origins->each; one < origins->each + origins->count;
         one++) {
        for (size_t stack = 0; stack < stack_places(one->sources.trace); stack++) {
            for (struct origin *origin = one->by_stack[stack], *next; origin; origin = next) {
                next = origin->next;
                free(origin);
            }
        }
        free(one->by_stack);
        sources_free(&one->sources);
    }
    free(origins->each);
}

void **origins_memo(struct origins *origins, const struct row *row)
{
    uint64_t stack = call_get(&row->call, FIELD_STACK, 0);
    struct origin **link = &origins->each[row->trace - origins->traces]
                                .by_stack[stack < stack_places(row->trace) ? stack : 0];
    while (*link && (*link)->function != row->call.function)
        link = &(*link)->next;
    if (!*link) {
        *link = must_have(calloc(1, sizeof(**link)));
        (*link)->function = row->call.function;
    }
    return &(*link)->memo;
}
