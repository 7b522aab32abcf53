/* acceltap recover */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/command.h"
#include "tools/inputs.h"
#include "tools/recovery.h"

static int recover_main(const struct command *command, int count, char **arguments)
{
    static const char *const outcomes[] = {
        [RECOVERY_DONE] = "recovered",
        [RECOVERY_NOT_NEEDED] = "already finished",
        [RECOVERY_STILL_RUNNING] = "still running, so left as it is",
    };
    const char *ignored = "on";
    const struct flag flags[] = {
        {"all", 0, NULL, "Changes nothing: every run in a folder is recovered.", &ignored}};
    struct inputs inputs = {0};
    for (char **path = command_parse(command, flags, COUNT_OF(flags), false, count, arguments);
         *path; path++)
        inputs_find(&inputs, *path, true);

    (void)signal(SIGXFSZ, SIG_IGN);
    struct out out;
    must(out_open(&out, STDOUT_FILENO));
    bool has_failed = inputs.unreadable;
    for (size_t i = 0; i < inputs.count; i++) {
        enum recovery result = trace_recover(&inputs.traces[i], &ENDING_UNKNOWN, true);
        has_failed |= result == RECOVERY_FAILED;
        if (result == RECOVERY_FAILED)
            continue;
        out_printable(&out, inputs.traces[i].folder.path);
        out_format(&out, ": %s\n", outcomes[result]);
        out_flush(&out);
    }
    out_close(&out);
    inputs_free(&inputs);
    return has_failed ? EXIT_USAGE : EXIT_SUCCESS;
}

const struct command command_recover = {
    "recover", "PATH...",
    "Writes the files that a killed process did not.\nPATH is a trace or a folder of traces.",
    recover_main};
