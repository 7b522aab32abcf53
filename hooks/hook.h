/* What a runtime's table says about a function, and what its decoders get to work with. */
#pragma once

#include "buffer/call.h"
#include "hooks/abi.h"

struct handle_map;

struct runtime {
    const char *api;
    struct handle_map *streams; /* a stream's handle gives {hook_new_stream()} */
};

#define NO_DEVICE UINT64_MAX

/* What decoders may ask of the dynamic linker. No call disturbs dlerror(). */
struct linker {
    /* A pointer that records each call and forwards it to `real`. */
    uintptr_t (*wrap)(const struct runtime *runtime, const char *name, uintptr_t real);
    /* The unwrapped function of this name in the library that holds `real`, or 0. */
    uintptr_t (*sibling)(uintptr_t real, const char *name);
    /* The number of the string that holds this kernel's name, demangled; or 0. */
    uint32_t (*name_kernel)(const char *name);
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

    /* For `after` decoders only. */
    uintptr_t real;
    const struct linker *linker;
};

/* How a function reports failure. A positive value is the argument that receives the code. */
enum {
    STATUS_NONE = -2,
    STATUS_POINTER = -1, /* only by returning null */
    STATUS_RETURNED = 0,
};

#define ARGUMENTS_UNKNOWN 255

/* Arguments are counted from 1; 0 means that the function has no such argument. */
struct function {
    const char *name;
    const char *version; /* of its symbol, if we export it */
    const struct runtime *runtime;
    uint8_t category;
    uint8_t arguments;
    int8_t status;
    uint8_t stream;
    uint8_t bytes;
    uint8_t direction;
    /* Runs before the call, so that a call that hangs has its details. Never calls the runtime. */
    void (*before)(struct invocation *invocation, const struct function *function);
    /* Runs after a call that succeeded. */
    void (*after)(struct invocation *invocation, const struct function *function);
    uint8_t at[4]; /* further arguments, as the function's decoders define them */
};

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

/* Every function of every runtime. */
extern const struct function catalog[];
extern const size_t catalog_size;

/* A number that no stream has had, and the stream's device, as bits of a work word. */
uint64_t hook_new_stream(uint64_t device);

/* The runtime contexts that this process has created. */
extern _Atomic uint64_t hook_contexts;
