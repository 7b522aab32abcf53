/* Keeps the name that takes the fewest edits. */
#include "tools/base/spelling.h"
#include <ctype.h>

size_t edits_between(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t row[EDITS_LONGEST + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t changed =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = LESSER(changed, LESSER(row[j], diagonal) + 1);
        }
    }
    return row[b_length];
}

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
