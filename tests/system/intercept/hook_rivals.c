/* With ANSWER, one of several libraries that define a function; without, its caller. */
#include <stdio.h>

#include "tests/system/support/module.h"

int rival(void);

#ifdef ANSWER
int rival(void)
{
    return ANSWER;
}
#else
void module_run(void)
{
    printf("%d\n", rival());
}
#endif
