/*
 * What we use of CUPTI 12 and 13. These members of its records have the same places in all their
 * forms. The tests hold them against the headers.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CUPTI_KIND_COPY = 1,
    CUPTI_KIND_FILL = 2,
    CUPTI_KIND_KERNEL = 10,
    CUPTI_KIND_PEER_COPY = 22
};
enum { CUPTI_DOMAIN_DRIVER = 1, CUPTI_SITE_ENTER = 0, CUPTI_FORCED = 1, CUPTI_HAS_SUBSCRIBER = 39 };

/* CUDA 12 counts its interfaces up from 19, and 13 gives its release. */
enum { CUPTI_FIRST_12 = 19, CUPTI_PAST_12 = 100, CUPTI_FIRST_13 = 130000, CUPTI_PAST_13 = 140000 };

/* CUpti_CallbackData */
struct cupti_callback {
    uint32_t site;
    uint64_t unused[7];
    uint32_t correlation;
};

/* The start of CUpti_ActivityKernel9, Memcpy5, MemcpyPtoP4, Memset4 and their successors. */
struct cupti_record {
    uint32_t kind;
    uint8_t copy_kind;
    uint64_t bytes; /* not of a kernel */
    uint64_t start;
    uint64_t end;
    union {
        struct {
            uint32_t unused[15];
            uint32_t correlation;
            uint64_t grid;
            const char *name;
            uint64_t more_unused[4];
            uint64_t node;
        } kernel;
        struct {
            uint32_t unused[3];
            uint32_t correlation;
            uint64_t more_unused[2];
            uint64_t node;
        } memory;
        struct {
            uint32_t unused[7];
            uint32_t correlation;
            uint64_t more_unused;
            uint64_t node;
        } peer;
    };
};

static inline uint32_t cupti_correlation(const struct cupti_record *record)
{
    return record->kind == CUPTI_KIND_KERNEL      ? record->kernel.correlation
           : record->kind == CUPTI_KIND_PEER_COPY ? record->peer.correlation
                                                  : record->memory.correlation;
}

/* 0 outside a graph. The lower half is the node's number in its graph. */
static inline uint64_t cupti_node(const struct cupti_record *record)
{
    return record->kind == CUPTI_KIND_KERNEL      ? record->kernel.node
           : record->kind == CUPTI_KIND_PEER_COPY ? record->peer.node
                                                  : record->memory.node;
}

typedef void cupti_call_handler(void *user, uint32_t domain, uint32_t id,
                                const struct cupti_callback *call);
typedef void cupti_buffer_request(uint8_t **data, size_t *size, size_t *most_records);
typedef void cupti_buffer_return(void *context, uint32_t stream, uint8_t *data, size_t size,
                                 size_t used);

/* Each returns 0 for success. The members are in the order of their names in session.c. */
struct cupti_api {
    int (*get_version)(uint32_t *version);
    int (*get_timestamp)(uint64_t *ns);
    int (*subscribe)(uint64_t *subscriber, cupti_call_handler *handler, void *user);
    int (*unsubscribe)(uint64_t subscriber);
    int (*get_callback_name)(uint32_t domain, uint32_t id, const char **name);
    int (*enable_callback)(uint32_t is_on, uint64_t subscriber, uint32_t domain, uint32_t id);
    int (*register_buffers)(cupti_buffer_request *request, cupti_buffer_return *give_back);
    int (*enable)(uint32_t kind);
    int (*disable)(uint32_t kind);
    int (*flush)(uint32_t flags);
    int (*next_record)(uint8_t *data, size_t used, const struct cupti_record **record);
};
