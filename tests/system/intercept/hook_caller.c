/* Uses the library's functions and variables: as a program, or as a module for module_opener.c. */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/system/intercept/hook_library.h"
#include "tests/system/support/module.h"

static binary *volatile in_data = lib_add;

#ifdef CALL_EARLY
__attribute__((constructor))
#endif
void module_run(void)
{
    binary *volatile in_code = lib_add;
    int sums[] = {lib_add(1, 2), in_code(3, 4), in_data(5, 6), lib_add_twice(7)};
    printf("sums %d %d %d %d\n", sums[0], sums[1], sums[2], sums[3]);
    printf("others %d %d\n", lib_chosen(6, 7), lib_exit(1));
    printf("variables %d %s %d\n", lib_variable, lib_constant, lib_thread_variable);
    printf("equal %d %d\n", in_code == in_data, in_code == lib_pointer());
}

#ifdef PROGRAM
int main(void)
{
    module_run();
    binary *found = NULL;
    *(void **)&found = dlsym(RTLD_DEFAULT, "lib_add");
    printf("found %d %d\n", found == in_data, dlsym(RTLD_DEFAULT, "lib_variable") == &lib_variable);
    return 0;
}
#endif
