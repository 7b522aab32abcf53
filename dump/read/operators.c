/* Cuts a copy of the description at its line breaks and tabs. */
#include "dump/read/operators.h"

#include <string.h>

static const char *take(char **rest, const char *separator)
{
    return *rest ? strsep(rest, separator) : "";
}

void description_open(struct description *description, const char *text)
{
    *(char *)mempcpy(description->text, text, strnlen(text, NAME_MAX_LENGTH)) = '\0';
    description->rest = description->text;
    description->type = take(&description->rest, "\n");
    description->counts[0] = description->counts[1] = 0;
}

bool description_next(struct description *description, struct tensor *tensor)
{
    if (!description->rest)
        return false;
    char *line = strsep(&description->rest, "\n");
    if (*line == '+') {
        *tensor = (struct tensor){"omitted", 0, "", "", ""};
        while (*++line >= '0' && *line <= '9')
            tensor->index = 10 * tensor->index + (uint64_t)(*line - '0');
        return true;
    }
    bool is_output = strcmp(take(&line, "\t"), "output") == 0;
    tensor->role = is_output ? "output" : "input";
    tensor->index = description->counts[is_output]++;
    tensor->dtype = take(&line, "\t");
    tensor->format = take(&line, "\t");
    tensor->shape = take(&line, "\t");
    return true;
}
