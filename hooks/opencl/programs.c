/* Gives each build a fingerprint of what it builds, by which a repeat is told from a variant. */
#include <string.h>

#include "hooks/opencl/decoders.h"

static struct handle_map programs; /* {the fingerprint of its source and device} */

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; bytes && i < size; i += sizeof(hash)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + i, LESSER(size - i, sizeof(word)));
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return hash;
}

/* The call itself builds nothing, which the fingerprint 0 says. */
static void note_program(struct invocation *invocation, uint64_t hash)
{
    struct call where = {0};
    opencl_context_device(&where, argument(invocation, 1));
    uint64_t device = call_get(&where, FIELD_DEVICE, argument(invocation, 1));
    handle_map_create(&programs, invocation->result[0],
                      (struct handle_value){mix(hash, &device, sizeof(device)), 0});
    call_set(invocation->call, FIELD_FINGERPRINT, 0);
}

DECODER(opencl_program_from_parts)
{
    const char *const *parts = argument_pointer(invocation, function->at[0]);
    const size_t *sizes = argument_pointer(invocation, 4);
    uint64_t hash = 1;
    for (uint32_t i = 0; i < (uint32_t)argument(invocation, 2); i++)
        hash = mix(hash, parts[i], sizes && sizes[i] ? sizes[i] : strlen(parts[i]));
    note_program(invocation, hash);
}

DECODER(opencl_program_from_block)
{
    note_program(invocation, mix(1, argument_pointer(invocation, 2), argument(invocation, 3)));
}

DECODER(opencl_program_unknown)
{
    handle_map_forget(&programs,
                      function->status > 0 ? invocation->result[0] : argument(invocation, 1));
    if (function->category == CATEGORY_BUILD)
        call_set(invocation->call, FIELD_FINGERPRINT, 0);
}

DECODER(opencl_program_retain)
{
    handle_map_retain(&programs, argument(invocation, 1));
}

DECODER(opencl_program_release)
{
    struct handle_value ignored;
    handle_map_release(&programs, argument(invocation, 1), &ignored);
}

DECODER(opencl_program_built)
{
    const char *options = argument_pointer(invocation, 4);
    uint64_t hash = handle_map_first(&programs, argument(invocation, 1));
    bool is_known = hash && !(function->at[0] && (uint32_t)argument(invocation, function->at[0]));
    hash = mix(hash, argument_pointer(invocation, 3),
               (uint32_t)argument(invocation, 2) * sizeof(uint64_t));
    hash = mix(hash, options, options ? strlen(options) : 0);
    call_set(invocation->call, FIELD_FINGERPRINT, is_known ? hash >> 16 | 1 : 0);
}
