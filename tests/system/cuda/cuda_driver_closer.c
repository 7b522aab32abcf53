/* With a module, opens the driver globally, runs the module, closes the driver and runs it again.
 */
#include <dlfcn.h>

int cuInit(unsigned flags);

int main(int count, char **arguments)
{
#ifdef LINKED_TO_SHIM
    void module_run(void);
    cuInit(0);
    module_run();
#else
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    void (*run)(void) = 0;
    *(void **)&run = dlsym(dlopen(arguments[1], RTLD_NOW), "module_run");
    run();
    dlclose(driver);
    run();
#endif
    return 0;
}
