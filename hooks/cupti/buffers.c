/* Lends buffers to CUPTI, and queues those that it returns. */
#include <string.h>

#include "buffer/clock.h"
#include "buffer/lock.h"
#include "buffer/pages.h"
#include "hooks/cupti/cupti.h"

/* Small, because one unfinished kernel holds its whole buffer back, and a kill loses that. */
#define BUFFER_SIZE PAGES_UNIT
#define DATA_SIZE (BUFFER_SIZE - sizeof(struct cupti_buffer))
#define SPARE_LIMIT 32

struct cupti_buffer *_Atomic cupti_returned;

static struct cupti_buffer *_Atomic spares[SPARE_LIMIT]; /* zeroed */
static _Atomic size_t lent;

void cupti_on_request(uint8_t **data, size_t *size, size_t *most_records)
{
    struct cupti_buffer *buffer = NULL;
    for (size_t i = 0; i < SPARE_LIMIT && !buffer; i++)
        buffer = atomic_load(&spares[i]) ? atomic_exchange(&spares[i], NULL) : NULL;
    buffer = buffer ? buffer : pages_map(BUFFER_SIZE);
    atomic_fetch_add(&lent, buffer != NULL);
    *data = buffer ? buffer->data : NULL;
    *size = buffer ? DATA_SIZE : 0;
    *most_records = 0;
}

void cupti_buffer_recycle(struct cupti_buffer *buffer)
{
    memset(buffer->data, 0, buffer->used);
    for (size_t i = 0; i < SPARE_LIMIT; i++)
        if (!atomic_load(&spares[i]) &&
            atomic_compare_exchange_strong(&spares[i], &(struct cupti_buffer *){NULL}, buffer))
            return;
    pages_unmap(buffer, BUFFER_SIZE);
}

/* Work that is not recorded leaves records too, and then no timed call may come to collect them. */
static bool has_traced_call(struct cupti_buffer *buffer)
{
    uint32_t place = 0;
    struct traced_call call;
    for (const struct cupti_record *record = NULL;
         !cupti.next_record(buffer->data, buffer->used, &record);)
        if (cupti_call_find(cupti_correlation(record), &place, &call))
            return true;
    return false;
}

/* The closest of a few tries, since the thread may be stopped between the readings. */
static void read_clocks(struct cupti_buffer *buffer)
{
    uint64_t closest = UINT64_MAX;
    for (int tries = 3; tries--;) {
        uint64_t ns = 0;
        uint64_t before = clock_now();
        cupti.get_timestamp(&ns);
        uint64_t apart = clock_now() - before;
        if (apart >= closest)
            continue;
        closest = apart;
        buffer->ns = ns;
        buffer->ticks = before + apart / 2;
    }
}

void cupti_on_return(void *context, uint32_t stream, uint8_t *data, size_t size, size_t used)
{
    if (!data)
        return;
    struct cupti_buffer *buffer = (void *)(data - offsetof(struct cupti_buffer, data));
    buffer->used = LESSER(used, DATA_SIZE);
    atomic_fetch_sub(&lent, 1);
    if (!has_traced_call(buffer)) {
        cupti_buffer_recycle(buffer);
        return;
    }
    read_clocks(buffer);
    buffer->next = atomic_load(&cupti_returned);
    while (!atomic_compare_exchange_weak(&cupti_returned, &buffer->next, buffer))
        continue;
}

struct cupti_buffer *cupti_buffers_take(void)
{
    struct cupti_buffer *oldest = NULL;
    for (struct cupti_buffer *next, *buffer = atomic_exchange(&cupti_returned, NULL); buffer;
         buffer = next) {
        next = buffer->next;
        buffer->next = oldest;
        oldest = buffer;
    }
    return oldest;
}

bool cupti_has_buffers(void)
{
    return atomic_load_explicit(&lent, memory_order_relaxed);
}
