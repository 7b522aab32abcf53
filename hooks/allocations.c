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

/* The ranges stand in the middle, since mappings are handed out downwards and heaps upwards. */
struct ranges {
    uint64_t first;
    uint64_t end;
    uint64_t capacity;
    struct range items[];
};

static struct table_guard guard;
static struct ranges *ranges_now;

static uint64_t range_size(struct range range)
{
    return range.size_and_side >> 1;
}

/* The place after the last range that begins at or below `address`. */
static size_t place_after(const struct ranges *ranges, uint64_t address)
{
    size_t low = SHARED_LOAD(ranges->first);
    for (size_t high = SHARED_LOAD(ranges->end); low < high;) {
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
    size_t after = ranges ? place_after(ranges, address) : 0;
    struct range range = {0};
    if (ranges && after > SHARED_LOAD(ranges->first))
        shared_copy(&range, &ranges->items[after - 1], sizeof(range));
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

static void move(struct ranges *ranges, size_t to, size_t from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t at = to < from ? i : count - 1 - i;
        shared_copy(&ranges->items[to + at], &ranges->items[from + at], sizeof(struct range));
    }
}

/* Leaves a free place at each end. */
static bool make_room(void)
{
    struct ranges *old = ranges_now;
    if (old && old->first && old->end < old->capacity)
        return true;
    size_t count = old ? old->end - old->first : 0;
    struct ranges *ranges = old;
    if (!old || count > old->capacity / 2) {
        uint64_t capacity = old ? 2 * old->capacity : 1024;
        if (!(ranges = pages_map(ranges_size(capacity))))
            return false;
        if (old)
            shared_copy(ranges, old, ranges_size(old->end));
        ranges->capacity = capacity;
    }
    size_t first = (ranges->capacity - count) / 2;
    move(ranges, first, ranges->first, count);
    SHARED_STORE(ranges->first, first);
    SHARED_STORE(ranges->end, first + count);
    /* Release: the new array is whole. Pairs with peek(). */
    __atomic_store_n(&ranges_now, ranges, __ATOMIC_RELEASE);
    if (old && old != ranges)
        madvise(old, ranges_size(old->capacity), MADV_DONTNEED);
    return true;
}

/* Turns the places from `from` to `to` into `count` places, and returns the first of them. */
static size_t replace(struct ranges *ranges, size_t from, size_t to, size_t count)
{
    size_t below = from - ranges->first;
    size_t above = ranges->end - to;
    if (below < above) {
        move(ranges, to - count - below, ranges->first, below);
        SHARED_STORE(ranges->first, to - count - below);
        return to - count;
    }
    move(ranges, from + count, to, above);
    SHARED_STORE(ranges->end, from + count + above);
    return from;
}

void allocations_add(uint64_t address, uint64_t size, bool on_device)
{
    if (!size || size > UINT64_MAX - address || !lock())
        return;
    guard_write_begin(&guard);
    if (make_room()) {
        struct ranges *ranges = ranges_now;
        size_t from = place_after(ranges, address) - (range_size(peek(address)) != 0);
        size_t at = replace(ranges, from, place_after(ranges, address + size - 1), 1);
        shared_copy(&ranges->items[at], &(struct range){address, size << 1 | on_device},
                    sizeof(struct range));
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
        size_t after = place_after(ranges_now, address);
        guard_write_begin(&guard);
        replace(ranges_now, after - 1, after, 0);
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
