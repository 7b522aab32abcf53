/* Another preload that wraps getenv(), and answers for OTHER. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

char *getenv(const char *name)
{
    static char answer[] = "wrapped";
    char *(*next)(const char *) = (char *(*)(const char *))(uintptr_t)dlsym(RTLD_NEXT, "getenv");
    return strcmp(name, "OTHER") == 0 ? answer : next(name);
}
