/* Follows the trace of a process whose live files are out of reach, as on another node. */
#pragma once

#include "tools/monitor/ledger.h"

/* Zeroed is ready. */
struct spills {
    uint64_t offsets[2]; /* read so far: of segment 0, and of `segment` */
    uint64_t segment;
    uint64_t *positions; /* for each ring, the calls that are counted */
    size_t ring_count;
    struct ledger_entry entries[HOLDING_COUNT];
    uint64_t changed_ns; /* the time of segment 0 */
    bool has_end;
};

/* Memory that all processes share. Zeroed is ready. */
struct spills_scratch {
    struct scan scan;
    struct vector bytes;
    struct vector words;
    struct tally totals[HOLDING_COUNT];
};

/* Enters the chunks that are new. Returns whether the trace has grown, or its `run` touched it. */
bool spills_read(struct spills *spills, const struct folder *trace, struct ledger *ledger,
                 struct spills_scratch *scratch);

/* See ledger_drop(). */
void spills_close(struct spills *spills, struct ledger *ledger, bool withdraws);
void spills_scratch_free(struct spills_scratch *scratch);
