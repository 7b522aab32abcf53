/*
 * A preload that stands in for a slow file server. The function that SLOW names, and for write and
 * pread only a large one, first makes the file "delayed" and takes SLOW_MS, or else waits for "go".
 * "pread_of_rows" is a read between a trace's first block and its tail.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define LARGE 200000

static void delay(const char *function)
{
    const char *slow = getenv("SLOW");
    const char *ms = getenv("SLOW_MS");
    if (!slow || strcmp(slow, function) != 0 ||
        strcmp(program_invocation_short_name, "acceltap") != 0)
        return;
    close(creat("delayed", 0644));
    if (ms)
        usleep(1000 * (useconds_t)strtoul(ms, NULL, 10));
    while (!ms && access("go", F_OK) < 0)
        usleep(1000);
}

ssize_t write(int fd, const void *data, size_t size)
{
    delay(size > LARGE ? "write" : "");
    return NEXT(write)(fd, data, size);
}

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    delay(size > LARGE ? "pread" : "");
    delay(size > LARGE && offset > LARGE && offset < 3 * LARGE ? "pread_of_rows" : "");
    return NEXT(pread)(fd, data, size, offset);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    delay("renameat");
    return NEXT(renameat)(from_folder, from, to_folder, to);
}

int rename(const char *from, const char *to)
{
    delay("rename");
    return NEXT(rename)(from, to);
}
