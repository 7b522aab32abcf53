/* Starts and joins the thread. */
#include "tools/analysis/beside.h"

static void *run(void *argument)
{
    struct beside *beside = argument;
    beside->error = beside->work(beside->context);
    return NULL;
}

void beside_start(struct beside *beside)
{
    beside->has_thread = pthread_create(&beside->thread, NULL, run, beside) == 0;
}

int beside_finish(struct beside *beside)
{
    if (beside->has_thread)
        pthread_join(beside->thread, NULL);
    else
        run(beside);
    return beside->error;
}
