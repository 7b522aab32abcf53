/* Fuzzes the option parser with an environment, whose entries end with NUL. */
#include <stdlib.h>

#include "preload/options/options.h"
#include "preload/options/output_pattern.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_ENTRIES = 32 };

/* Only makes text: no folder is created. */
static void use_output(const char *pattern, char *const *environment)
{
    OUT_STRING(anchored, PATH_MAX);
    OUT_STRING(path, PATH_MAX);
    OUT_STRING(glob, PATH_MAX);
    require(output_pattern_is_valid(pattern), "keeping only a valid pattern");
    if (output_pattern_anchor(&anchored, pattern, environment) != 0)
        return;
    require(output_pattern_is_valid(out_string(&anchored)), "anchoring to a valid pattern");
    output_pattern_expand(&path, anchored.data, environment);
    output_pattern_glob(&glob, anchored.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* An allocation for each entry, so that reading past one is caught. */
    char *environment[MOST_ENTRIES + 1] = {0};
    for (size_t at = 0, count = 0; at < size && count < MOST_ENTRIES; count++) {
        environment[count] = strndup((const char *)data + at, size - at);
        require(environment[count], "allocating");
        at += strlen(environment[count]) + 1;
    }
    struct options options;
    OUT_STRING(why, MESSAGE_SIZE);
    options_init(&options);
    bool is_good = options_read(&options, environment, &why);
    require(is_good == !why.size && !strchr(out_string(&why), '\n'), "one line of complaints");
    require_printable(why.data, why.size);
    require(options.level < LEVEL_COUNT && options.keep < KEEP_COUNT && options.log <= LOG_DEBUG,
            "keywords in range");
    require(!options.max_size || (options.max_size >= 64 * KIB && options.max_size <= INT64_MAX),
            "a size in range");
    use_output(options.output, environment);
    for (char **entry = environment; *entry; entry++)
        free(*entry);
    return 0;
}
