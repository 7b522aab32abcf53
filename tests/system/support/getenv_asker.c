/* Prints what getenv() says of NVTX's variable and of its neighbours, and what `environ` holds. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME "NVTX_INJECTION64_PATH"

static void show(const char *name)
{
    const char *value = getenv(name);
    printf("%s\n", value ? value : "unset");
}

int main(void)
{
#ifdef LIKE_NVTX
    (void)dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2");
#endif
    (void)dlopen("no such library", RTLD_NOW);
    show(NAME);
    show(NAME "2");
    show("NVTX_INJECTION32_PATH");
    show("OTHER");
    int found = 0;
    for (char **entry = environ; *entry; entry++)
        found += strncmp(*entry, NAME, strlen(NAME)) == 0;
    printf("%d %d\n", found, dlerror() != NULL);
    setenv(NAME, "set later", 0);
    show(NAME);
    return 0;
}
