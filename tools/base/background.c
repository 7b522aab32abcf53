/* A circle of buffers, which the caller fills and the thread empties in turn. */
#include "tools/base/background.h"

#include <errno.h>
#include <semaphore.h>

#include "buffer/pages.h"
#include "dump/base/files.h"
#include "tools/base/messages.h"
#include "tools/base/thread.h"

#define BUFFERS 8

/* A buffer and its size belong to the side that last took it from a semaphore. */
static struct {
    bool is_running;
    pthread_t thread;
    sem_t full;
    sem_t empty;
    int fd;
    atomic_int error;
    size_t filling;
    char *data[BUFFERS];
    size_t size[BUFFERS]; /* 0 ends the thread */
} circle;

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0 && errno == EINTR)
        continue;
}

static void *write_buffers(void *unused)
{
    for (size_t i = 0; take(&circle.full), circle.size[i]; i = (i + 1) % BUFFERS) {
        if (!circle.error)
            circle.error = file_write(circle.fd, circle.data[i], circle.size[i]);
        sem_post(&circle.empty);
    }
    return NULL;
}

static void start(const struct out *out)
{
    circle.fd = out->fd;
    circle.filling = 0;
    circle.data[0] = out->data;
    sem_init(&circle.full, 0, 0);
    sem_init(&circle.empty, 0, BUFFERS - 1);
    circle.is_running = thread_start(&circle.thread, write_buffers, NULL) == 0;
    for (size_t i = 1; circle.is_running && i < BUFFERS; i++)
        circle.data[i] = must_have(pages_map(out->capacity));
}

int background_write(struct out *out)
{
    if (!circle.is_running && out->size > out->capacity / 2)
        start(out);
    if (!circle.is_running || !out->size)
        return file_write(out->fd, out->data, out->size);
    circle.size[circle.filling] = out->size;
    sem_post(&circle.full);
    take(&circle.empty);
    circle.filling = (circle.filling + 1) % BUFFERS;
    out->data = circle.data[circle.filling];
    return circle.error;
}

void background_finish(struct out *out)
{
    out->sink = NULL;
    if (!circle.is_running)
        return;
    circle.is_running = false;
    circle.size[circle.filling] = 0;
    sem_post(&circle.full);
    pthread_join(circle.thread, NULL);
    for (size_t i = 0; i < BUFFERS; i++)
        if (i != circle.filling)
            pages_unmap(circle.data[i], out->capacity);
    if (!out->error)
        out->error = circle.error;
}
