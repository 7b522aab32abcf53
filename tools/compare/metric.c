/* Names the metrics. */
#include "tools/compare/metric.h"

#include "tools/base/messages.h"
#include "tools/base/spelling.h"

const char *const metric_words[] = {"time", "device_time", "calls", "bytes", "errors"};
const enum unit metric_units[] = {UNIT_NS, UNIT_NS, UNIT_COUNT, UNIT_BYTES, UNIT_COUNT};

uint64_t metric_of_total(const struct total *total, enum metric metric)
{
    return (uint64_t[]){total->total_ns, total->device_ns, total->calls, total->bytes,
                        total->errors}[metric];
}

enum metric metric_parse(struct value word, const char *where)
{
    static const char *const words[] = {"time",      "device_time", "calls", "bytes",  "errors",
                                        "host_time", "device-time", "host",  "device", NULL};
    int index = value_word(word, words);
    if (index >= 0)
        return (enum metric)(index < METRIC_COUNT ? index : (index - METRIC_COUNT) % 2);
    char typed[64] = "";
    value_copy((struct value){word.text, LESSER(word.length, sizeof(typed) - 1)}, typed,
               sizeof(typed));
    struct spelling spelling = {.typed = typed};
    spelling_offer_all(&spelling, words);
    OUT_STRING(hint, 128);
    spelling_suggest(&hint, &spelling, "; there are calls, bytes, errors, time and device_time");
    die("%.200s: '%s' is no metric%s", where, typed, out_string(&hint));
}
