/* A device is one name, of parts between tabs. See docs/trace-format.md. */
#include "hooks/describe.h"

#include "buffer/names.h"
#include "hooks/digits.h"

#define TEXT_LIMIT 127

static char *put_text(char *at, const char *text, char end)
{
    for (size_t i = 0; text && text[i] && i < TEXT_LIMIT; i++)
        *at++ = (char)(text[i] == '\t' ? ' ' : text[i]);
    *at = end;
    return at + 1;
}

void hook_describe_device(const struct runtime *runtime, const struct device_facts *facts)
{
    char text[4 * TEXT_LIMIT];
    char *at = digits_put(put_text(text, runtime->api, '\t'), facts->ordinal, 10, 1);
    at = put_text(at, NULL, '\t');
    at = put_text(at, facts->is_cpu ? "cpu" : NULL, '\t');
    if (facts->has_bus) {
        at = put_text(digits_put(at, facts->domain, 16, 4), NULL, ':');
        at = put_text(digits_put(at, facts->bus, 16, 2), NULL, ':');
        at = put_text(digits_put(at, facts->slot, 16, 2), NULL, '.');
        at = digits_put(at, facts->function, 16, 1);
    }
    at = put_text(at, NULL, '\t');
    for (size_t i = 0; facts->uuid && i < UUID_SIZE; i++)
        at = digits_put(at, facts->uuid[i], 16, 2);
    at = put_text(put_text(at, NULL, '\t'), facts->name, '\0');
    if (facts->has_logical_id) {
        at[-1] = '\t';
        digits_put(at, facts->logical_id, 10, 1);
    }
    names_add(NAME_DEVICE, CATEGORY_OTHER, text);
}
