/* Matches in one pass, going back only to the last star. */
#include "preload/glob.h"

/* Returns the rest of the pattern if its first element matches the character, or null. */
static const char *match_one(const char *pattern, char character)
{
    if (*pattern != '[')
        return *pattern == character || *pattern == '?' ? pattern + 1 : NULL;
    bool is_negated = pattern[1] == '!' || pattern[1] == '^';
    bool is_in_set = false;
    for (pattern += 1 + is_negated; *pattern && *pattern != ']'; pattern++) {
        char lowest = *pattern;
        if (pattern[1] == '-' && pattern[2] && pattern[2] != ']')
            pattern += 2;
        is_in_set |= character >= lowest && character <= *pattern;
    }
    return *pattern && is_in_set != is_negated ? pattern + 1 : NULL;
}

bool glob_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *starred = NULL;
    while (*text) {
        const char *rest = NULL;
        if (*pattern == '*') {
            after_star = ++pattern;
            starred = text;
        } else if ((rest = match_one(pattern, *text))) {
            pattern = rest;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++starred;
        } else {
            return false;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}
