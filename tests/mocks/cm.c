/*
 * The media driver beneath Intel's real CM runtime. The runtime sends it each request as a
 * structure, whose start it prints and into which it writes the new object, if there is one.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { CREATE_DEVICE = 0x1000, ENQUEUE_VEBOX = 0x1508 };

/* Offsets in the runtime's private structures. `printed` bytes hold no address of the host's. */
static const struct request {
    uint32_t function;
    size_t printed;
    size_t made_at;
} requests[] = {
    {0x1100, 12, 24}, /* buffer */
    {0x1104, 16, 24}, /* 2D surface */
    {0x1106, 12, 24}, /* 2D surface over the host's memory */
    {0x1109, 16, 16}, /* 3D surface */
    {0x110c, 0, 24},  /* program */
    {0x110e, 8, 24},  /* kernel */
    {0x1110, 0, 0},   /* task */
    {0x1114, 8, 8},   /* thread space */
    {0x1116, 24, 24}, /* group space */
    {0x1137, 8, 8},   /* kernel's clone */
    {0x1141, 4, 8},   /* queue */
    {0x1500, 24, 24}, /* launch */
    {0x1502, 40, 40}, /* copy of a surface */
    {0x150d, 44, 56}, /* copy of a buffer */
};

static int receive(void *display, void *module, const uint32_t *function, char *in,
                   const uint32_t *size, void *out_function, void *out, void *out_size)
{
    static uint64_t last = 0x1000;
    printf("%x", *function);
    /* The driver's version, a flag and the result. */
    if (*function == CREATE_DEVICE)
        memcpy(in + 24, (uint32_t[]){702, 0, 0}, 3 * sizeof(uint32_t));
    for (size_t i = 0; i < sizeof(requests) / sizeof(*requests); i++) {
        if (requests[i].function != *function)
            continue;
        for (size_t at = 0; at < requests[i].printed; at++)
            printf(" %x", (unsigned char)in[at]);
        last += 0x10;
        memcpy(in + requests[i].made_at, &last, sizeof(last));
    }
    printf("\n");
    return *function == ENQUEUE_VEBOX ? -1 : 0;
}

void *vaGetLibFunc(void *display, const char *name)
{
    return strcmp(name, "vaCmExtSendReqMsg") == 0 ? (void *)receive : NULL;
}
