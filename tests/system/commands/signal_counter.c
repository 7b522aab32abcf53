/* Prints the number of each signal that it gets, and ends at SIGRTMAX. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/mocks/opencl.h"

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    sigprocmask(SIG_BLOCK, &all, NULL);
    alarm(60);
    scene_create();
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    printf("ready\n");
    for (int number; (number = sigwaitinfo(&all, NULL)) != SIGRTMAX;)
        printf("%d\n", number);
    return 0;
}
