/* What a runtime's table says about a function, and what its decoders get to work with. */
#pragma once

#include "buffer/call.h"
#include "buffer/role.h"
#include "hooks/abi.h"

struct annotator;
struct function;
struct invocation;
struct operator_rows;
struct span_sink;
struct timer;

struct runtime {
    /* Null for rows that apply only to a library that the HOOK option names. */
    const char *api;
    /* The bits from hook_new_stream() for a call's stream, or 0. It may set FLAG_DEFERRED. */
    uint64_t (*locate)(struct call *call, const struct function *function, uint64_t handle);
    /*
     * Globs that each begin with two plain characters, ending with null. The runtime's functions
     * that match are timed even without a row.
     */
    const char *const *patterns;
    const struct operator_rows *operators; /* for those among them that launch, or null */
    /* Globs for the sonames of its libraries, ending with null. */
    const char *const *libraries;
    /* A library of another name that defines all of these is a copy. The rest are null. */
    const char *landmarks[4];
    int32_t not_initialized;   /* the status of a call before the runtime has been set up */
    const char *deferred_word; /* a call with FLAG_DEFERRED is counted as "function (word)" */
    /* Follows `after` for such a call, recorded or not, to put its work into a list. Or null. */
    void (*defer)(struct invocation *invocation, const struct function *function);
    bool defers_without_capture; /* so its work is decoded even while recording is off */
    int32_t not_ready;           /* a status that is no error, or 0 */
    bool abi_follows_version;    /* one name has other arguments under another symbol version */
    bool has_drivers; /* its library is a loader, which opens vendors' drivers and asks them for
                         names */
    bool calls_itself_for_host; /* its references to its own exports are the host's way in */

    const struct timer *timer; /* for device times, or null; see timing/timing.h */
    bool is_timed_below;       /* it hands its work on to a runtime that has a timer */
    /* Work that is paused or left out has steps too, since it may reuse a timed call's event. */
    bool timer_sees_hidden_work;
    /* The steps around its work cost less than measuring them, so they measure only their
     * collecting. */
    bool timer_measures_itself;

    /* For the runtimes that use hooks/gpu/. */
    uint8_t vendor;
    bool times_by_events;
    bool starts_on_device_0;
    bool registers_kernels; /* a launch may name its kernel by a function on the host */
};

#define NO_DEVICE UINT64_MAX

/* What decoders may ask of the dynamic linker. No call disturbs dlerror(). */
struct linker {
    /* A pointer that records each call and forwards it to `real`. */
    uintptr_t (*wrap)(const struct runtime *runtime, const char *name, uintptr_t real);
    /* The same with a given row, for a resolver whose names are not symbols. Null for none. */
    uintptr_t (*wrap_as)(const struct runtime *runtime, const struct function *row,
                         const char *name, uintptr_t real);
    /* The unwrapped function of this name in the library that holds `real`, or 0. */
    uintptr_t (*sibling)(uintptr_t real, const char *name);
    /* Runs `work` if `real` is still the function of this name, and keeps it loaded meanwhile. */
    void (*while_loaded)(uintptr_t real, const char *name, void (*work)(void *), void *argument);
    /* The number of the string that holds this kernel's name, demangled; or 0. */
    uint32_t (*name_kernel)(const char *name);
    /* After hook_captures has risen: captured work is decoded even while recording is off. */
    void (*note_captures)(void);
    /* For a timer: see cupti_search_open(); whether nothing is being recorded; and to be drained
     * before the exit handlers of what it has just loaded. */
    uintptr_t (*open_cupti)(unsigned major);
    bool (*is_paused)(void);
    void (*drain_first)(void);
    const struct annotator *annotator;
};

/* One call in progress. The trampoline fills the first three members; see abi.h. */
struct invocation {
    uint64_t outgoing[ABI_STACK_WORDS]; /* the stack arguments as the real function gets them */
    uint64_t registers[ABI_SAVED_REGISTERS];
    uint64_t result[2];
    const uint64_t *stack; /* the caller's stack arguments, which nothing changes */
    struct call *call;
    int32_t *status;
    int32_t own_status;
    const uint64_t *handle; /* with PASSED_WRITTEN: the caller's own pointer, which may be null */

    /* For `after` decoders and the steps of timing only. */
    uintptr_t real;
    const struct linker *linker;
    struct span_sink *sink;
    uint64_t kept[3]; /* from one step of timing to the other */
};

/* How a function reports failure. A positive value is the argument that receives the code. */
enum {
    STATUS_NONE = -2,
    STATUS_POINTER = -1, /* only by returning null */
    STATUS_RETURNED = 0,
};

#define ARGUMENTS_UNKNOWN 255

/* In place of the stream's argument. */
#define STREAM_DEFAULT 254 /* the call works on the default stream */
#define STREAM_NONE_BUT_DEVICE 255

/* How a call names its event or allocation. The last two are known only after it. */
enum passing {
    PASSED_NOT,
    PASSED_GIVEN,      /* the argument is the handle */
    PASSED_POINTED_AT, /* the argument points to it */
    PASSED_LISTED,     /* the same, if the argument before is a count of 1 */
    PASSED_WRITTEN,    /* the call writes it through the argument */
    PASSED_RESULT,
};

/* Arguments are counted from 1; 0 means that the function has no such argument. */
struct function {
    const char *name;
    const char *version; /* of its symbol, if it has one */
    const char *label;   /* the name as programmers write it, if that is another */
    const struct runtime *runtime;
    uint8_t category;
    uint8_t role;   /* where it does not follow from the category: see function_role() */
    uint8_t traits; /* but for those of timing, which function_traits() adds */
    uint8_t arguments;
    int8_t status;
    uint8_t stream;
    uint8_t bytes;
    uint8_t direction;
    struct {
        uint8_t passing; /* enum passing */
        uint8_t at;
    } handle;            /* for FIELD_HANDLE */
    uint8_t blocking;    /* the argument that says whether the call waits for its work */
    bool has_model;      /* a decoder sets FIELD_MODEL, and with it FLAG_LOADS or FLAG_EXECUTES */
    bool adds_node;      /* it adds work to a graph without FLAG_DEFERRED, and so needs a stack */
    bool is_never_timed; /* its runtime's timer cannot give its work a time */
    bool is_per_thread;  /* stream 0 is the thread's own default stream */
    bool decodes_alone;  /* `before` does it all, stream and handle too: for hot launches */
    bool is_unrecorded;  /* only `before` runs, with a linker but no call, and no trace begins */
    bool repeats_error;  /* its status is that of an earlier call, which was counted then */
    bool is_getter;      /* it only returns the thread's state, so most calls are only counted */
    /* Runs before the call, so that a call that hangs has its details. Never calls the runtime. */
    void (*before)(struct invocation *invocation, const struct function *function);
    /* Runs after a call that succeeded. */
    void (*after)(struct invocation *invocation, const struct function *function);
    bool after_any;     /* it runs after a failure too */
    bool after_is_rare; /* it is needed only after decode_request_after() */
    uint8_t at[5];      /* further arguments, as the function's decoders define them */
    uint16_t since; /* the release that brought this form, for a resolver that goes by version */
};

/*
 * Operators that are too many for a table, and that any library may add to. Each is two functions
 * of one library: NAME launches it, and NAME with the suffix plans it. The rows have no names.
 */
struct operator_rows {
    const char *pattern;
    const char *suffix;
    struct function launch;
    struct function plan;
    /* Before a launch's first call: the id that its calls will have, and that of its name. */
    void (*named)(uint16_t function, uint32_t kernel);
};

enum role function_role(const struct function *function);
unsigned function_traits(const struct function *function);

#define DECODER(name) void name(struct invocation *invocation, const struct function *function)

/* A narrow argument has arbitrary upper bits: cast the result. */
ALWAYS_INLINE uint64_t argument(const struct invocation *invocation, unsigned number)
{
    return number <= ABI_ARGUMENT_REGISTERS
               ? invocation->registers[number - 1]
               : invocation->stack[number - 1 - ABI_ARGUMENT_REGISTERS];
}

ALWAYS_INLINE const void *argument_pointer(const struct invocation *invocation, unsigned number)
{
    return (const void *)argument(invocation, number);
}

/* Changes what the real function gets. */
ALWAYS_INLINE void argument_replace(struct invocation *invocation, unsigned number, uint64_t value)
{
    if (number <= ABI_ARGUMENT_REGISTERS)
        invocation->registers[number - 1] = value;
    else
        invocation->outgoing[number - 1 - ABI_ARGUMENT_REGISTERS] = value;
}

/* The pointer or size that the call has written through an argument, or 0. */
static inline uint64_t argument_written(const struct invocation *invocation, unsigned number)
{
    const uint64_t *written = argument_pointer(invocation, number);
    return written ? *written : 0;
}

extern const struct runtime *const runtimes[]; /* ending with null */

/* Every function of every runtime, once it has been filled. */
#define CATALOG_LIMIT 6000
extern struct function catalog[CATALOG_LIMIT];
extern size_t catalog_size;
void catalog_fill(void);

/* A number that no stream has had, and the stream's device, as bits of a work word. */
uint64_t hook_new_stream(uint64_t device);

/* The runtime contexts that this process has created. */
extern _Atomic uint64_t hook_contexts;

/* The captures that are under way, in any runtime. */
extern _Atomic uint64_t hook_captures;
