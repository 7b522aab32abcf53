/* Runs a module that was linked in. */
#include "tests/system/hosts/module.h"

int main(void)
{
    module_run();
    return 0;
}
