/* The client's clock, to which the device's times are taken along a line through two readings. */
/* lint: -I$CUDA/include */
#include "tests/gpu/simulator/cupti/parts.h"

static uint64_t real_time(void)
{
    return time_of(CLOCK_REALTIME);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic CUpti_TimestampCallbackFunc client_clock = real_time;
static struct scale first;

uint64_t timestamp_now(void)
{
    return client_clock();
}

/* The closest of several tries. A client that reads the device's own clock loses nothing. */
static struct scale read_both(void)
{
    struct scale best = {0};
    for (uint64_t i = 0, least = UINT64_MAX; i < 8; i++) {
        uint64_t before = time_of(CLOCK_MONOTONIC), client = timestamp_now();
        uint64_t width = time_of(CLOCK_MONOTONIC) - before;
        if (width < least) {
            best =
                (struct scale){client - before <= width ? client : before + width / 2, client, 1};
            least = width;
        }
    }
    return best;
}

/* A clock that counts nanoseconds keeps the rate 1, so that lengths stay exact. */
struct scale scale_now(void)
{
    pthread_mutex_lock(&lock);
    struct scale scale = first, last = read_both();
    pthread_mutex_unlock(&lock);
    double rate = (double)(last.client - scale.client) / (double)(last.device - scale.device);
    if (rate < 0.98 || rate > 1.02)
        scale.rate = rate;
    return scale;
}

uint64_t scale_apply(const struct scale *scale, uint64_t time)
{
    return scale->client + (int64_t)((double)(int64_t)(time - scale->device) * scale->rate);
}

__attribute__((constructor)) static void read_first(void)
{
    first = read_both();
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc function)
{
    if (!function)
        return CUPTI_ERROR_INVALID_PARAMETER;
    pthread_mutex_lock(&lock);
    client_clock = function;
    read_first();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    *timestamp = timestamp_now();
    return CUPTI_SUCCESS;
}
