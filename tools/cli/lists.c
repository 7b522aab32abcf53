/* Takes the lists' flags out before the rest is parsed, and remembers which word followed which. */
#include "tools/cli/lists.h"

#include <stdlib.h>

/* What follows the flag's name in the word, or null if the word is not that flag. */
static char *after_flag(char *word, const char *name)
{
    size_t length = strlen(name);
    if (strncmp(word, "--", 2) != 0 || strncmp(word + 2, name, length) != 0)
        return NULL;
    word += 2 + length;
    return !*word || *word == '=' ? word : NULL;
}

void command_parse_lists(const struct command *command, const struct flag *flags, size_t flag_count,
                         struct vector *lists, size_t list_count, int count, char **arguments)
{
    struct placed {
        const char *word;
        size_t list;
    } *places = must_have(calloc(count, sizeof(*places)));
    size_t list = list_count;
    int kept = 1;
    for (int i = 1; i < count; i++) {
        char *word = arguments[i];
        for (size_t each = 0; each < list_count && word == arguments[i]; each++) {
            char *rest = after_flag(word, flags[each].name);
            if (rest) {
                list = each;
                word = *rest ? rest + 1 : NULL;
            }
        }
        if (word) {
            places[kept] = (struct placed){word, list};
            arguments[kept++] = word;
        }
    }
    arguments[kept] = NULL;

    char **operand = command_parse(command, flags, flag_count, false, kept, arguments);
    for (size_t each = 0; each < list_count; each++)
        if (*flags[each].value)
            die("--%s must be written in full", flags[each].name);
    for (int i = 1; i < kept; i++)
        if (places[i].word == *operand)
            must(vector_append(&lists[places[i].list], operand++, sizeof(*operand)));
    free(places);
}
