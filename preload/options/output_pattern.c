/* The placeholders of the OUTPUT option. */
#include "preload/options/output_pattern.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "preload/options/options.h"

/* A literal character, or a placeholder. */
struct token {
    char placeholder; /* its letter, 0 for a literal, or '?' for a mistake */
    char literal;
    struct value variable;
};

static struct token take_token(const char **pattern)
{
    const char *at = *pattern;
    if (at[0] != '%' || at[1] == '%') {
        *pattern += at[0] == '%' ? 2 : 1;
        return (struct token){.literal = at[0]};
    }
    if (at[1] && strchr("phr", at[1])) {
        *pattern += 2;
        return (struct token){.placeholder = at[1]};
    }
    const char *end = at[1] == 'q' && at[2] == '{' ? strchr(at + 3, '}') : NULL;
    if (!end || end == at + 3) {
        *pattern += 1;
        return (struct token){.placeholder = '?'};
    }
    *pattern = end + 1;
    return (struct token){.placeholder = 'q', .variable = {at + 3, (size_t)(end - at - 3)}};
}

bool output_pattern_is_valid(const char *pattern)
{
    while (*pattern)
        if (take_token(&pattern).placeholder == '?')
            return false;
    return true;
}

static bool is_absolute(const char *pattern, char *const *environment)
{
    struct token first = take_token(&pattern);
    const char *text = first.placeholder == 'q' ? environment_get(environment, first.variable.text,
                                                                  first.variable.length)
                                                : &first.literal;
    return text && text[0] == '/';
}

int output_pattern_anchor(struct out *anchored, const char *pattern, char *const *environment)
{
    char working[PATH_MAX];
    const char *home = environment_get(environment, "HOME", strlen("HOME"));
    const char *base = "";
    if (pattern[0] == '~' && (pattern[1] == '/' || !pattern[1]) && home) {
        base = home;
        pattern += pattern[1] ? 2 : 1;
    } else if (!is_absolute(pattern, environment)) {
        /* Not getcwd(), whose way around a very long path allocates. */
        if (syscall(SYS_getcwd, working, sizeof(working)) < 0)
            return -errno;
        base = working;
    }
    for (const char *at = base; *at; at++)
        out_format(anchored, *at == '%' ? "%%%c" : "%c", *at);
    out_format(anchored, "%s%s", *base && *pattern ? "/" : "", pattern);
    return anchored->error;
}

static void expand_placeholder(struct out *path, struct token token, char *const *environment)
{
    struct utsname system;
    if (token.placeholder == 'p') {
        out_format(path, "%d", getpid());
    } else if (token.placeholder == 'h' && uname(&system) == 0) {
        out_text(path, system.nodename);
    } else if (token.placeholder == 'r') {
        uint64_t rank = launcher_rank(environment);
        out_format(path, "%lu", rank == UINT64_MAX ? 0 : rank);
    } else if (token.placeholder == 'q') {
        const char *text = environment_get(environment, token.variable.text, token.variable.length);
        out_text(path, text && *text ? text : "unset");
    }
}

void output_pattern_expand(struct out *path, const char *pattern, char *const *environment)
{
    while (*pattern) {
        struct token token = take_token(&pattern);
        if (token.placeholder)
            expand_placeholder(path, token, environment);
        else
            out_bytes(path, &token.literal, 1);
    }
}

bool output_pattern_glob(struct out *glob, const char *pattern)
{
    bool varies = false;
    while (*pattern) {
        struct token token = take_token(&pattern);
        varies |= token.placeholder != 0;
        if (token.placeholder)
            out_text(glob, "*");
        else
            out_format(glob, strchr("*?[\\", token.literal) ? "\\%c" : "%c", token.literal);
    }
    return varies;
}
