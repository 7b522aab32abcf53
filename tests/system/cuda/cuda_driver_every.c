/* cuda_driver_every ROUTE: calls every form of every function, each with the same arguments. */
/* lint: -I$CUDA/include */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/mocks/cuda_driver.h"

/* Each argument is also the address of some zeroes, and has upper bits that a narrow one lacks. */
#define BASE 0x2000000000
#define WORD(n) (BASE + 0x100 * (n))
#define FOUR(n) WORD(n), WORD((n) + 1), WORD((n) + 2), WORD((n) + 3)
#define FOUR_LONGS long, long, long, long

typedef int any_function(FOUR_LONGS, FOUR_LONGS, FOUR_LONGS, FOUR_LONGS, FOUR_LONGS, float);

static void *find(const char *route, const struct mock_form *form)
{
    if (strcmp(route, "link") == 0)
        return (void *)form->function;
    if (strcmp(route, "dlsym") == 0)
        return dlsym(dlopen("libcuda.so.1", RTLD_NOW), form->symbol);
    void *found = NULL;
    uint64_t flags = form->is_per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0;
    if (strcmp(route, "resolver") == 0)
        cuGetProcAddress(form->name, &found, form->since, flags);
    else
        cuGetProcAddress_v2(form->name, &found, form->since, flags, NULL);
    return found;
}

int main(int count, char **arguments)
{
    static any_function *functions[1000];
    if (count != 2 ||
        mmap((void *)BASE, 0x10000, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != (void *)BASE)
        return 2;
    for (size_t i = 0; mock_forms[i].symbol; i++)
        functions[i] = (any_function *)find(arguments[1], &mock_forms[i]);
    setenv("MOCK_LOG", "arguments", 1);
    for (size_t i = 0; mock_forms[i].symbol; i++)
        if (!functions[i] ||
            functions[i](FOUR(1), FOUR(5), FOUR(9), FOUR(13), FOUR(17), 1.5F) != CUDA_ERROR_UNKNOWN)
            return 1;
    return 0;
}
