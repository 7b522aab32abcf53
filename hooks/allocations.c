/* A sorted array of ranges that do not overlap. */
#include "hooks/allocations.h"

#include <sys/mman.h>

#include "buffer/lock.h"
#include "buffer/pages.h"
#include "hooks/table_guard.h"

struct range {
    uint64_t address;
    uint64_t size_and_side; /* size << 1 | on the device */
};

struct ranges {
    uint64_t count;
    uint64_t capacity;
    struct range items[];
};

static struct table_guard guard;
static struct ranges *ranges_now;

static uint64_t range_size(struct range range)
{
    return range.size_and_side >> 1;
}

/* The number of ranges that begin at or below `address`. */
static size_t count_up_to(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges ? SHARED_LOAD(ranges->count) : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (SHARED_LOAD(ranges->items[middle].address) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct range peek(uint64_t address)
{
    const struct ranges *ranges = __atomic_load_n(&ranges_now, __ATOMIC_ACQUIRE);
    size_t count = count_up_to(ranges, address);
    struct range range = {0};
    if (count)
        shared_copy(&range, &ranges->items[count - 1], sizeof(range));
    return address - range.address < range_size(range) ? range : (struct range){0};
}

static bool lock(void)
{
    if (!tables_lock())
        return false;
    if (guard_is_torn(&guard)) {
        SHARED_STORE(ranges_now, NULL);
        guard_write_end(&guard);
    }
    return true;
}

static struct range find(uint64_t address)
{
    uint64_t version = guard_read_begin(&guard);
    struct range range = peek(address);
    if (LIKELY(guard_read_end(&guard, version)))
        return range;
    if (!lock())
        return (struct range){0};
    range = peek(address);
    tables_unlock();
    return range;
}

static size_t ranges_size(uint64_t capacity)
{
    return sizeof(struct ranges) + capacity * sizeof(struct range);
}

static bool make_room(void)
{
    struct ranges *old = ranges_now;
    if (old && old->count < old->capacity)
        return true;
    uint64_t capacity = old ? 2 * old->capacity : 1024;
    struct ranges *ranges = pages_map(ranges_size(capacity));
    if (!ranges)
        return false;
    if (old)
        shared_copy(ranges, old, ranges_size(old->count));
    ranges->capacity = capacity;
    /* Release: the new array is whole. Pairs with peek(). */
    __atomic_store_n(&ranges_now, ranges, __ATOMIC_RELEASE);
    if (old)
        madvise(old, ranges_size(old->capacity), MADV_DONTNEED);
    return true;
}

static void erase(struct ranges *ranges, size_t from, size_t to)
{
    if (from < to)
        shared_copy(&ranges->items[from], &ranges->items[to],
                    (ranges->count - to) * sizeof(struct range));
    SHARED_STORE(ranges->count, ranges->count - (to - from));
}

void allocations_add(uint64_t address, uint64_t size, bool on_device)
{
    if (!size || !lock())
        return;
    guard_write_begin(&guard);
    if (make_room()) {
        struct ranges *ranges = ranges_now;
        size_t at = count_up_to(ranges, address) - (range_size(peek(address)) != 0);
        erase(ranges, at, count_up_to(ranges, address + size - 1));
        for (size_t i = ranges->count; i > at; i--)
            shared_copy(&ranges->items[i], &ranges->items[i - 1], sizeof(struct range));
        shared_copy(&ranges->items[at], &(struct range){address, size << 1 | on_device},
                    sizeof(struct range));
        SHARED_STORE(ranges->count, ranges->count + 1);
    }
    guard_write_end(&guard);
    tables_unlock();
}

uint64_t allocations_remove(uint64_t address)
{
    if (!lock())
        return 0;
    struct range range = peek(address);
    uint64_t size = range.address == address ? range_size(range) : 0;
    if (size) {
        size_t end = count_up_to(ranges_now, address);
        guard_write_begin(&guard);
        erase(ranges_now, end - 1, end);
        guard_write_end(&guard);
    }
    tables_unlock();
    return size;
}

uint64_t allocations_size(uint64_t address)
{
    return range_size(find(address));
}

enum direction allocations_direction(uint64_t destination, uint64_t source)
{
    bool to_device = destination == ON_DEVICE || find(destination).size_and_side & 1;
    if (source == ON_DEVICE || find(source).size_and_side & 1)
        return to_device ? DIRECTION_D2D : DIRECTION_D2H;
    return to_device ? DIRECTION_H2D : DIRECTION_H2H;
}
