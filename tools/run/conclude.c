/* Finishes the run's traces, and prints their summary or why there is none. */
#include "tools/run/conclude.h"

#include <unistd.h>

#include "tools/analysis/summary.h"
#include "tools/command.h"
#include "tools/run/silence.h"

static void print_summary(struct inputs *inputs, const struct setup *setup,
                          const struct child *child, const char *command)
{
    struct ending ending = child_ending(child);
    char name[NAME_MAX + 1];
    utf8_repair(name, basename(command), strnlen(basename(command), NAME_MAX));
    struct out out;
    if (!inputs_load(inputs) || out_open(&out, STDERR_FILENO) != 0)
        return;
    int error = summary_write(&out, inputs, &(struct subject){setup->base, name, &ending});
    out_close(&out);
    if (error)
        say("cannot read the calls in %s: %s", setup->base, error_words(error));
}

void conclude(struct watch *watch, const struct child *child, const char *command)
{
    const struct setup *setup = watch->setup;
    watch_finish(watch, child);
    struct inputs inputs = watch->inputs;
    if (inputs.count && setup->options.log != LOG_QUIET)
        print_summary(&inputs, setup, child, command);
    else if (setup->options.log != LOG_QUIET)
        say("nothing was recorded: %s", silence_cause(&setup->options, command));
    inputs_free(&inputs);
}
