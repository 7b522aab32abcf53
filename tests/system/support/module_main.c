/* Runs a module that was linked in. */
#include "tests/system/support/module.h"

int main(void)
{
    module_run();
    return 0;
}
