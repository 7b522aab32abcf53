/* Memory straight from the kernel. */
#include "buffer/pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "buffer/lock.h"
#include "buffer/pages_asan.h"

#define SPARE_UNIT (4 * KIB)
#define SPARE_LIMIT (8 * MIB) /* of all together */

/* Lists of freed mappings under a MiB, by their number of units. Nobody waits for the lock. */
static struct {
    bool is_on;
    struct lock lock;
    size_t units;
    void *lists[MIB / SPARE_UNIT + 1];
} spares;

void pages_reuse_small(void)
{
    /* Under `ulimit -v`, spares could take the room that the work needs. */
    struct rlimit space;
    spares.is_on =
        !PAGES_ARE_CHECKED && getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY;
}

/* 0 unless it has taken the lock. */
static size_t lock_spares(size_t size)
{
    bool is_locked = spares.is_on && size && size < MIB && lock_try(&spares.lock, 0);
    return is_locked ? (size + SPARE_UNIT - 1) / SPARE_UNIT : 0;
}

static void *take_spare(size_t size)
{
    size_t units = lock_spares(size);
    if (!units)
        return NULL;
    void *pages = spares.lists[units];
    if (pages) {
        spares.lists[units] = *(void **)pages;
        spares.units -= units;
    }
    lock_give(&spares.lock);
    return pages ? memset(pages, 0, size) : NULL;
}

/* Sizes that are no longer asked for would otherwise keep the room. */
static void drop_spares(void)
{
    for (size_t units = 1; units < COUNT_OF(spares.lists); units++)
        for (void *pages; (pages = spares.lists[units]); munmap(pages, units * SPARE_UNIT))
            spares.lists[units] = *(void **)pages;
    spares.units = 0;
}

static bool keep_spare(void *pages, size_t size)
{
    size_t units = lock_spares(size);
    if (!units)
        return false;
    if (spares.units + units > SPARE_LIMIT / SPARE_UNIT)
        drop_spares();
    *(void **)pages = spares.lists[units];
    spares.lists[units] = pages;
    spares.units += units;
    lock_give(&spares.lock);
    return true;
}

void *pages_map(size_t size)
{
#if PAGES_ARE_CHECKED
    if (size && size < PAGES_UNIT && !is_forked)
        return heap_block_new(size);
#endif
    void *spare = take_spare(size);
    if (spare)
        return spare;
    int access = PROT_READ | PROT_WRITE;
    void *pages = mmap(NULL, size, size < MIB ? access : PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (size < MIB ? 0 : MAP_NORESERVE), -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    if (size < MIB)
        return pages;
    /* Large tables are sparse: neither a huge page nor the host's mlockall() may fill them. */
    syscall(SYS_munlock, pages, size);
    madvise(pages, size, MADV_NOHUGEPAGE);
    if (mprotect(pages, size, access) == 0)
        return pages;
    munmap(pages, size);
    return NULL;
}

void pages_unmap(void *pages, size_t size)
{
#if PAGES_ARE_CHECKED
    if (is_heap_block(pages)) {
        heap_block_free(pages, size);
        return;
    }
#endif
    if (pages && !keep_spare(pages, size))
        munmap(pages, size);
}

#if PAGES_ARE_CHECKED
/* Starts small and moves at each doubling, so that a pointer kept across growth soon shows. */
static bool vector_move(struct vector *vector, size_t size)
{
    if (vector->data && !vector->capacity)
        abort(); /* it is borrowed, and a normal build would write past its end */
    size_t capacity = GREATER(size + REDZONE, 2 * vector->capacity);
    struct vector moved = {pages_map(capacity), vector->size, capacity};
    if (!moved.data)
        return false;
    if (vector->data) {
        ASAN_UNPOISON_MEMORY_REGION(vector->data, vector->capacity);
        memcpy(moved.data, vector->data, vector->capacity);
    }
    ASAN_POISON_MEMORY_REGION(moved.data + moved.size, capacity - moved.size);
    vector_free(vector);
    *vector = moved;
    return true;
}

void *vector_grow(struct vector *vector, size_t size)
{
    size_t start = vector->size;
    if (start + size + REDZONE > vector->capacity && !vector_move(vector, start + size))
        return NULL;
    ASAN_UNPOISON_MEMORY_REGION(vector->data + start, size);
    vector->size += size;
    poison_slack(vector->data, vector->size, vector->capacity);
    return vector->data + start;
}
#else
static void *pages_enlarge(void *pages, size_t size, size_t new_size)
{
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
    /* It does not see mremap(), and would take the addresses' last user for a rival. */
    void *moved = pages_map(new_size);
    if (moved) {
        memcpy(moved, pages, size);
        pages_unmap(pages, size);
    }
    return moved;
#endif
#endif
    return mremap(pages, size, new_size, MREMAP_MAYMOVE);
}

static COLD bool vector_reserve(struct vector *vector, size_t size)
{
    /* Most vectors stay tiny, and the command holds a dozen for each trace. */
    size_t capacity = vector->data ? pages_round(GREATER(size + 1, 2 * vector->capacity))
                                   : (size | (4 * KIB - 1)) + 1;
    void *data = vector->data ? pages_enlarge(vector->data, vector->capacity, capacity)
                              : pages_map(capacity);
    if (!data || data == MAP_FAILED)
        return false;
    vector->data = data;
    vector->capacity = capacity;
    return true;
}

void *vector_grow(struct vector *vector, size_t size)
{
    if ((!vector->data || size > vector->capacity - vector->size) &&
        !vector_reserve(vector, vector->size + size))
        return NULL;
    vector->size += size;
    return vector->data + vector->size - size;
}
#endif

int vector_append(struct vector *vector, const void *data, size_t size)
{
    void *end = vector_grow(vector, size);
    if (!end)
        return -ENOMEM;
    memcpy(end, data, size);
    return 0;
}

void vector_free(struct vector *vector)
{
#if PAGES_ARE_CHECKED
    /* A later mapping at these addresses would inherit the poison. */
    ASAN_UNPOISON_MEMORY_REGION(vector->data, vector->capacity);
#endif
    pages_unmap(vector->data, vector->capacity);
    *vector = (struct vector){0};
}
