/* stacks_churn LIBRARY...: a thread for each opens, runs and closes it, over and over. */
#include <dlfcn.h>

#include "tests/system/support/ledger.h"

static void *churn(void *path)
{
    for (int i = 0; i < 500; i++) {
        void *library = dlopen(path, RTLD_NOW);
        CHECK(library);
        ((void (*)(void))dlsym(library, "plugin_run"))();
        dlclose(library);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t threads[count];
    for (int i = 1; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, churn, arguments[i]) == 0);
    for (int i = 1; i < count; i++)
        while (pthread_tryjoin_np(threads[i], NULL) != 0 && usleep(10) == 0)
            clFinish(NULL);
    return 0;
}
