/* Counts the edits between names, in any letter case. */
#include "tools/compare/spelling.h"

#include <ctype.h>

#define LONGEST 128

static size_t edits_between(const char *one, const char *other)
{
    size_t length = strlen(other);
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *one; one++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool differs = tolower((unsigned char)*one) != tolower((unsigned char)other[j - 1]);
            size_t best = LESSER(diagonal + differs, LESSER(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

void spelling_offer(struct spelling *spelling, const char *name)
{
    size_t length = strlen(spelling->typed);
    if (!*name || strlen(name) > LONGEST || length > LONGEST)
        return;
    size_t distance = edits_between(spelling->typed, name);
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
