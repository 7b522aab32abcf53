/* What a tool sees of NVTX 2 and 3, and of its payload extension. */
#pragma once

#include "buffer/base.h"

#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

typedef void (*nvtx_function)(void);

enum { NVTX_TABLE_OF_CALLBACKS = 1 };
enum { NVTX_MODULE_CORE = 1, NVTX_MODULE_DOMAINS = 5 };

/* A module's table holds, by these numbers, the addresses of the program's function pointers. */
struct nvtx_callbacks {
    size_t size;
    int (*table_of)(int module, nvtx_function ***table, unsigned *count);
};

enum {
    NVTX_MARK = 1,
    NVTX_MARK_TEXT,
    NVTX_MARK_WIDE,
    NVTX_START,
    NVTX_START_TEXT,
    NVTX_START_WIDE,
    NVTX_END,
    NVTX_PUSH,
    NVTX_PUSH_TEXT,
    NVTX_PUSH_WIDE,
    NVTX_POP,
};

enum {
    NVTX_DOMAIN_MARK = 1,
    NVTX_DOMAIN_START,
    NVTX_DOMAIN_END,
    NVTX_DOMAIN_PUSH,
    NVTX_DOMAIN_POP,
    NVTX_DOMAIN_REGISTER_TEXT = 10,
    NVTX_DOMAIN_REGISTER_WIDE,
    NVTX_DOMAIN_CREATE_TEXT,
    NVTX_DOMAIN_CREATE_WIDE,
};

enum { NVTX_MESSAGE_IS_TEXT = 1, NVTX_MESSAGE_IS_WIDE, NVTX_MESSAGE_IS_REGISTERED };

struct nvtx_event {
    uint32_t look[8]; /* version, size, category, colour and payload */
    int32_t message_type;
    const void *message;
};

/* The upper byte of `compatibility` changes when the slots' meanings do. */
enum { NVTX_EXTENSION_PAYLOADS = 2, NVTX_PAYLOADS_GENERATION = 1 };

struct nvtx_segment {
    size_t id;
    size_t count;
    nvtx_function *slots;
};

struct nvtx_extension {
    uint16_t version;
    uint16_t size;
    uint16_t module;
    uint16_t compatibility;
    size_t segment_count;
    struct nvtx_segment *segments;
};

enum {
    NVTX_PAYLOAD_MARK = 2,
    NVTX_PAYLOAD_PUSH,
    NVTX_PAYLOAD_POP,
    NVTX_PAYLOAD_START,
    NVTX_PAYLOAD_END,
};
