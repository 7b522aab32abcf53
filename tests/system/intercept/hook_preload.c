/* A second preload, which imports a function that acceltap also calls and may define vfork(). */
#include <sys/mman.h>
#include <unistd.h>

void *(*hook_map)(void *, size_t, int, int, int, off_t) = mmap;

#ifdef WITH_VFORK
pid_t vfork(void)
{
    return fork();
}
#endif
