/* Keeps the name that takes the fewest edits. */
#include "tools/base/spelling.h"

#include "tools/input/near_names.h"

void spelling_offer(struct spelling *spelling, const char *name)
{
    size_t length = strlen(spelling->typed);
    if (!*name || strlen(name) > EDITS_LONGEST || length > EDITS_LONGEST)
        return;
    size_t distance = edits_between(spelling->typed, length, name, strlen(name));
    if (distance < (spelling->nearest ? spelling->distance : 3 + length / 6) && distance < length) {
        spelling->nearest = name;
        spelling->distance = distance;
    }
}

void spelling_offer_all(struct spelling *spelling, const char *const *names)
{
    for (; *names; names++)
        spelling_offer(spelling, *names);
}

void spelling_suggest(struct out *out, const struct spelling *spelling, const char *otherwise)
{
    if (spelling->nearest)
        out_format(out, "; did you mean '%s'?", spelling->nearest);
    else
        out_text(out, otherwise);
}
