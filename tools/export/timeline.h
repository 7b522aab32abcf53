/*
 * A timeline, as its encoders see it: a tree of lanes that hold slices or a counter's values.
 *
 * A lane is added after its parent and before anything is put on it. Its events come in order of
 * time, and its slices nest. An arrow leaves one slice and enters one that starts later.
 */
#pragma once

#include "dump/results/results.h"

enum lane_kind {
    LANE_PROCESS,
    LANE_THREAD,  /* of a process */
    LANE_OVERLAP, /* of a thread: slices that do not nest among its others */
    LANE_DEVICE,  /* of a process; it only groups its streams and counters */
    LANE_STREAM,  /* of a device, or a process's steps and the like; several may share a name */
    LANE_COUNTER,
};

struct lane {
    enum lane_kind kind;
    uint32_t number; /* in order of adding, from 1 */
    uint32_t pid;    /* the real one, unless two processes would share it */
    uint32_t tid;    /* unique in its process; a thread has its real one */
    uint32_t order;  /* among its siblings */
    const struct lane *parent;
    const char *name;
    const char *unit; /* a counter's, which its name leaves out */
};

/* Within a process, one id is one text. The common ones have small ids. */
struct text {
    uint64_t id;
    const char *text;
};

enum key {
    KEY_ID,
    KEY_STATUS,
    KEY_DEVICE,
    KEY_STREAM,
    KEY_BYTES,
    KEY_DIRECTION,
    KEY_RATE,
    KEY_KERNEL,
    KEY_GRID,
    KEY_BLOCK,
    KEY_NOTE,
    KEY_MODEL,
    KEY_PHASE,
    KEY_DOMAIN,
    KEY_STEP,
    KEY_CALLS,
    KEY_TYPE,
    KEY_INPUTS,
    KEY_OUTPUTS,
    KEY_OMITTED,
    KEY_LINE,
    KEY_COUNT
};

extern const char *const key_words[KEY_COUNT];

enum form { FORM_UNSIGNED, FORM_SIGNED, FORM_MILLIONTHS, FORM_TEXT, FORM_EXTENT };

#define MILLION 1000000

struct argument {
    enum key key;
    enum form form;
    union {
        uint64_t number;
        int64_t signed_number; /* also millionths */
        struct text text;
        uint64_t extent[3];
    };
};

/* As in 64x1x1. */
static inline char *put_sizes(char *at, const uint64_t extent[3])
{
    for (size_t i = 0; i < 3; i++) {
        at = put_number(at, extent[i]);
        *at++ = 'x';
    }
    return at - 1;
}

enum arrow { ARROW_NONE, ARROW_OUT, ARROW_IN };

/* A slice has the category of its call, or one of these. */
enum {
    SLICE_RANGE = CATEGORY_COUNT,
    SLICE_MARK,
    SLICE_STEP,
    SLICE_MODEL,
    SLICE_OPERATOR,
    SLICE_PAUSED,
    SLICE_CATEGORY_COUNT
};

extern const char *const annotation_category_words[SLICE_CATEGORY_COUNT - CATEGORY_COUNT];

ALWAYS_INLINE const char *slice_category_word(size_t category)
{
    return category < CATEGORY_COUNT ? category_words[category]
                                     : annotation_category_words[category - CATEGORY_COUNT];
}

struct slice {
    uint64_t start_ns;
    uint64_t end_ns;
    struct text name;
    unsigned category;
    enum arrow arrow;
    uint64_t arrow_id;
    size_t argument_count;
    struct argument arguments[KEY_COUNT];
};

struct encoder {
    struct out *out;
    void (*add_lane)(struct encoder *encoder, const struct lane *lane);
    void (*begin)(struct encoder *encoder, const struct lane *lane, const struct slice *slice);

    /* Of the lane's latest open slice. Null if begin() writes the whole slice. */
    void (*end)(struct encoder *encoder, const struct lane *lane, uint64_t time_ns);

    /* The value is FORM_SIGNED or FORM_MILLIONTHS. */
    void (*count)(struct encoder *encoder, const struct lane *lane, uint64_t time_ns,
                  const struct argument *value);
};

/* Returns an error in reading. Warns if the result is too large for a viewer. */
int timeline_write(struct encoder *encoder, const struct selection *selection);
