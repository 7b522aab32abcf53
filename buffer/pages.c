/* Memory straight from the kernel. */
#include "buffer/pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *pages_reserve(size_t size)
{
    void *pages = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* Our tables are sparse: neither a huge page nor the host's mlockall() may fill them. */
    syscall(SYS_munlock, pages, size);
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

bool pages_commit(void *pages, size_t size)
{
    return mprotect(pages, size, PROT_READ | PROT_WRITE) == 0;
}

void *pages_map(size_t size)
{
    if (size < MIB) {
        void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return pages == MAP_FAILED ? NULL : pages;
    }
    void *pages = pages_reserve(size);
    if (!pages || pages_commit(pages, size))
        return pages;
    munmap(pages, size);
    return NULL;
}

void pages_unmap(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}

void *vector_grow(struct vector *vector, size_t size)
{
    if (!vector->data || size > vector->capacity - vector->size) {
        size_t capacity = pages_round(2 * (vector->size + size) + 1);
        void *data = vector->data ? mremap(vector->data, vector->capacity, capacity, MREMAP_MAYMOVE)
                                  : pages_map(capacity);
        if (!data || data == MAP_FAILED)
            return NULL;
        vector->data = data;
        vector->capacity = capacity;
    }
    vector->size += size;
    return vector->data + vector->size - size;
}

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
    pages_unmap(vector->data, vector->capacity);
    *vector = (struct vector){0};
}
