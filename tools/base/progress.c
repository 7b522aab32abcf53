/* Draws the progress bar. */
#include "tools/base/progress.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "buffer/clock.h"

#define FIRST_DELAY_NS 300000000
#define INTERVAL_NS 100000000
#define BAR "##############################"

static bool is_disabled;

void progress_disable(void)
{
    is_disabled = true;
}

static bool is_first_thread(void)
{
    static _Thread_local int answer;
    if (!answer)
        answer = syscall(SYS_gettid) == getpid() ? 1 : -1;
    return answer > 0;
}

void progress_show(const char *label, uint64_t done, uint64_t total)
{
    static uint64_t next_ns;
    static int width;
    /* A pass that runs beside another leaves the bar to that one. */
    if (is_disabled || !is_first_thread())
        return;
    if (!label) {
        if (width)
            (void)fprintf(stderr, "\r%*s\r", width, "");
        next_ns = 0;
        width = 0;
        return;
    }
    uint64_t now_ns = clock_monotonic_ns();
    if (!next_ns)
        next_ns = isatty(STDERR_FILENO) ? now_ns + FIRST_DELAY_NS : UINT64_MAX;
    if (now_ns < next_ns || !total)
        return;
    next_ns = now_ns + INTERVAL_NS;
    int percent = (int)(100 * LESSER(done, total) / total);
    int length = (int)sizeof(BAR) - 1;
    width =
        fprintf(stderr, "\r%s [%-*.*s] %3d%%", label, length, percent * length / 100, BAR, percent);
}
