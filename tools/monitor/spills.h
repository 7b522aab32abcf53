/* Follows the trace of a process whose live files are out of reach, as on another node. */
#pragma once

#include "tools/monitor/ledger.h"

struct spilled_ring {
    uint64_t position; /* the calls that are counted */
    struct ledger_entry entry;
};

/* Zeroed is ready. */
struct spills {
    uint64_t offsets[2]; /* read so far: of segment 0, and of `segment` */
    uint64_t segment;
    struct spilled_ring *rings; /* by number */
    size_t ring_count;
    uint64_t checkpoint_ticks; /* of the last one that was read */
    uint64_t changed_ns;       /* the time of segment 0 */
    bool has_end;
};

/* Memory that all processes share. Zeroed is ready. */
struct spills_scratch {
    struct scan scan;
    struct vector bytes;
    struct vector words;
    struct vector checkpoint;
    struct tally totals;
};

/* Enters the chunks and the checkpoint that are new. Returns whether there was a sign of life. */
bool spills_read(struct spills *spills, const struct folder *trace, struct ledger *ledger,
                 struct spills_scratch *scratch);

uint64_t spills_count_calls(const struct spills *spills);

/* See ledger_drop(). */
void spills_close(struct spills *spills, struct ledger *ledger, bool withdraws);
void spills_scratch_free(struct spills_scratch *scratch);
