/* Matches in one pass, going back only to the last star. It calls nothing in libc. */
#include "preload/options/glob.h"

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

/* The text ends at `end`, or at its NUL if that is null. */
static bool matches(const char *pattern, const char *text, const char *end)
{
    const char *after_star = NULL;
    const char *starred = NULL;
    while (*text && text != end) {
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

bool glob_matches(const char *pattern, const char *text)
{
    return matches(pattern, text, NULL);
}

/* The rest of the text, or null if it does not start so. */
static const char *after(const char *text, const char *start)
{
    for (; *start; start++, text++)
        if (*text != *start)
            return NULL;
    return text;
}

/* What follows the name's first namespace or class, or null. */
static const char *inside_scope(const char *name)
{
    const char *unnamed = after(name, "(anonymous namespace)");
    for (name = unnamed ? unnamed : name; *name && *name != '(' && *name != '<'; name++)
        if (after(name, "::"))
            return name + 2;
    return NULL;
}

bool glob_names(const char *pattern, const char *name)
{
    const char *rest = *pattern ? after(name, pattern) : NULL;
    if ((rest && !*rest) || matches(pattern, name, NULL))
        return true;
    rest = after(name, "void ");
    name = rest ? rest : name;
    for (; name; name = *pattern == '*' ? NULL : inside_scope(name))
        for (const char *end = name; *end && (*pattern == '*' || match_one(pattern, *name)); end++)
            if (((*end == '(' || *end == '<') && end > name && matches(pattern, name, end)) ||
                (*end == ')' && !end[1] && matches(pattern, name, NULL)))
                return true;
    return false;
}

bool glob_names_function(const char *pattern, const char *name, const char *symbol)
{
    return (name != symbol && glob_names(pattern, name)) || glob_matches(pattern, symbol);
}

bool glob_names_model(const char *pattern, const char *name)
{
    const char *sign = NULL;
    for (const char *at = name; *at; at++)
        sign = *at == '#' ? at : sign;
    return glob_names(pattern, name) ||
           (sign && (matches(pattern, name, sign) || matches(pattern, sign + 1, NULL)));
}
