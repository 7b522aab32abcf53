/*
 * Ranges, each a push and a pop: through acceltap.h, or with -DWITH_NVTX or -DWITH_ROCTX. `floor`
 * is two counter reads.
 */
#include "buffer/clock.h"
#include "preload/acceltap.h"
#include "tests/bench/shapes.h"

#ifdef WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#define PUSH nvtxRangePushA
#define POP nvtxRangePop
#elif defined(WITH_ROCTX)
#include "tests/mocks/roctx.h"
#define PUSH roctxRangePushA
#define POP roctxRangePop
#else
#define PUSH acceltap_range_push
#define POP acceltap_range_pop
#endif

enum { NESTING = 4, NAME_SIZE = 32 };

static char names[KERNELS][NAME_SIZE];

static void counter_floor(void)
{
    volatile uint64_t ticks = 0;
    for (long i = 0; i < calls; i++) {
        uint64_t start = clock_counter();
        ticks = clock_counter() - start;
    }
    (void)ticks;
}

static void range(void)
{
    uint32_t state = 1;
    for (long i = 0; i < calls; i++) {
        PUSH(names[next_random(&state) / 4096 % KERNELS]);
        POP();
    }
}

static void nested(void)
{
    for (long i = 0; i < calls; i += NESTING) {
        for (int depth = 0; depth < NESTING; depth++)
            PUSH(names[depth]);
        for (int depth = 0; depth < NESTING; depth++)
            POP();
    }
}

/* As from a language whose strings are made anew for each call. */
static void rewritten(void)
{
    uint32_t state = 1;
    char name[NAME_SIZE];
    for (long i = 0; i < calls; i++) {
        PUSH(memcpy(name, names[next_random(&state) / 4096 % KERNELS], sizeof(name)));
        POP();
    }
}

static void paused(void)
{
    acceltap_stop();
    range();
}

#ifdef WITH_NVTX
/* As libraries and Python's package do it. */
static void registered(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered =
                                       nvtxDomainRegisterStringA(domain, names[0])};
    for (long i = 0; i < calls; i++) {
        nvtxDomainRangePushEx(domain, &event);
        nvtxDomainRangePop(domain);
    }
}
#endif

int main(int count, char **arguments)
{
    static const struct shape shapes[] = {
        {"floor", counter_floor, false},
        {"range", range, false},
        {"nested range", nested, false},
        {"varied range", range, true},
        {"rewritten name", rewritten, true},
        {"paused range", paused, false},
#ifdef WITH_NVTX
        {"range in a domain", registered, false},
#endif
        {0},
    };
    for (int i = 0; i < KERNELS; i++)
        (void)snprintf(names[i], sizeof(names[i]), "encoder.layer.%d.attention", i);
    return time_shape(shapes, count, arguments);
}
