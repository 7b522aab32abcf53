/* A short stack that forgets its bottom. */
#include "preload/annotate/deep_scopes.h"

#include "preload/session/session.h"

#define REMEMBERED 8

THREAD_LOCAL const struct recorder *deep_scopes_owner;

static THREAD_LOCAL struct {
    size_t count;
    uint64_t forgotten;
    uint64_t forgotten_tags; /* by tag_bit() */
    int forgotten_level;     /* of the last of them */
    struct deep_scope scopes[REMEMBERED];
} deep;

static uint64_t tag_bit(uintptr_t tag)
{
    return (uint64_t)1 << slot_of(tag, 6);
}

static bool may_be_forgotten(uintptr_t tag)
{
    return deep.forgotten && deep.forgotten_tags & tag_bit(tag);
}

static void strike(size_t index)
{
    for (deep.count--; index < deep.count; index++)
        deep.scopes[index] = deep.scopes[index + 1];
}

const struct deep_scope *deep_scopes_innermost(const struct recorder *recorder, uintptr_t tag)
{
    for (size_t i = deep_scopes_owner == recorder ? deep.count : 0; i--;)
        if (deep.scopes[i].tag == tag)
            return &deep.scopes[i];
    return NULL;
}

int deep_scopes_push(const struct recorder *recorder, struct deep_scope scope)
{
    if (deep_scopes_owner != recorder)
        deep.count = deep.forgotten = deep.forgotten_tags = 0;
    deep_scopes_owner = recorder;
    const struct deep_scope *outer = deep_scopes_innermost(recorder, scope.tag);
    if (outer || may_be_forgotten(scope.tag))
        scope.level = LESSER(outer ? outer->level : deep.forgotten_level, INT32_MAX - 1) + 1;
    if (deep.count == REMEMBERED) {
        deep.forgotten++;
        deep.forgotten_tags |= tag_bit(deep.scopes[0].tag);
        deep.forgotten_level = deep.scopes[0].level;
        strike(0);
    }
    deep.scopes[deep.count++] = scope;
    atomic_fetch_add(&session->lost_annotations, 1);
    return scope.level;
}

bool deep_scopes_pop(const struct recorder *recorder, uintptr_t tag, struct deep_scope *scope)
{
    const struct deep_scope *found = deep_scopes_innermost(recorder, tag);
    if (found) {
        *scope = *found;
        strike((size_t)(found - deep.scopes));
        atomic_fetch_sub(&session->lost_annotations, 1);
    } else if (deep_scopes_owner == recorder && may_be_forgotten(tag)) {
        *scope = (struct deep_scope){.level = GREATER(deep.forgotten_level, 0)};
        deep.forgotten_level = scope->level - 1;
        deep.forgotten--;
    } else {
        return false;
    }
    if (!deep.count && !deep.forgotten)
        deep_scopes_owner = NULL;
    return true;
}
