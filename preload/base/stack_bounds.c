/* Finds how far a thread's own stack reaches. The host's vector registers are live here. */
#include "preload/base/stack_bounds.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/base/valgrind.h"

#define LARGEST_STACK (1024 * MIB)

THREAD_LOCAL uintptr_t own_stack_top;
THREAD_LOCAL uintptr_t own_stack_size;
static THREAD_LOCAL uintptr_t foreign_below;
static uintptr_t first_stack_top;

/* The kernel leaves these bytes above the first thread's frames. */
void stack_bounds_start(void)
{
    first_stack_top = getauxval(AT_RANDOM);
}

/* Other stacks may be unmapped at any time, so nothing is remembered about them. */
struct stack_bounds stack_bounds_at(uintptr_t sp)
{
    /* A thread's variables lie at the top of its stack, except for the first thread's. */
    if (!own_stack_top)
        own_stack_top = syscall(SYS_gettid) == syscall(SYS_getpid) ? first_stack_top
                                                                   : (uintptr_t)&own_stack_top;
    uintptr_t page = sp & -SMALLEST_PAGE;
    if (page < foreign_below || own_stack_top - sp > LARGEST_STACK)
        return stack_bounds_of_page(sp);
    for (uintptr_t next = page + SMALLEST_PAGE; next < stack_bounds_of_thread().low;
         next += SMALLEST_PAGE) {
        if (!address_is_readable(next)) {
            foreign_below = next;
            return stack_bounds_of_page(sp);
        }
    }
    SHARED_STORE(own_stack_size, own_stack_top - page);
    return stack_bounds_of_thread();
}

/* The kernel compares the word, and then wakes and moves no waiter. The word may be unwritten or
 * freed, which valgrind would report as the host's error. */
bool address_is_readable(uintptr_t address)
{
    int saved_errno = errno;
    valgrind_mute(true);
    bool readable =
        syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, address, 0) >= 0 ||
        errno == EAGAIN;
    valgrind_mute(false);
    errno = saved_errno;
    return readable;
}
