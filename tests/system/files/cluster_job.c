/* cluster_job STEP...: a job with threads that end, idle or hang, which dies as the test says. */
#include <semaphore.h>

#include "tests/system/support/ledger.h"

static sem_t stuck, released;
static pthread_t stuck_thread;

static void hang(const char *function)
{
    if (strcmp(function, "clFinish") != 0)
        return;
    sem_post(&stuck);
    sem_wait(&released);
}

static void *finish_queue(void *unused)
{
    clFinish(scene.queue);
    ledger_calls(2, 20000);
    return NULL;
}

static void stick(void)
{
    mock_on_call(hang);
    stuck_thread = thread_start(finish_queue, 0);
    sem_wait(&stuck);
}

static void release(void)
{
    sem_post(&released);
    pthread_join(stuck_thread, NULL);
}

/* Calls slowly, until the test has made the file "enough". */
static void trickle(void)
{
    while (unlink("enough") < 0) {
        ledger_calls(0, 1);
        usleep(20000);
    }
}

static void name_kernels(unsigned long count)
{
    for (unsigned long i = 0; i < count; i++) {
        char name[128];
        snprintf(name, sizeof(name), "kernel_%0100lu", i);
        clCreateKernel(NULL, name, NULL);
    }
}

static void leave_folder(void)
{
    CHECK(chdir("/") == 0);
}

static void die(void)
{
    kill(getpid(), SIGKILL);
}

int main(int count, char **arguments)
{
    static const struct scenario steps[] = {
        {"wait", wait_for_test}, {"stick", stick}, {"release", release}, {"trickle", trickle},
        {"leave", leave_folder}, {"kill", die},    {NULL, NULL},
    };
    sem_init(&stuck, 0, 0);
    sem_init(&released, 0, 0);
    ledger_create();
    for (int i = 1; i < count; i++) {
        unsigned long number = 0;
        if (sscanf(arguments[i], "calls=%lu", &number) == 1)
            ledger_calls(0, number);
        else if (sscanf(arguments[i], "thread=%lu", &number) == 1)
            pthread_join(ledger_thread(1, number), NULL);
        else if (sscanf(arguments[i], "names=%lu", &number) == 1)
            name_kernels(number);
        else
            scenario_play(steps, arguments[i]);
    }
    return 0;
}
