/* Reads the options, and writes acceltap's own messages. */
#include "preload/session/config.h"

#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "dump/base/files.h"
#include "preload/loader/module.h"

struct config config;

static struct stat first_stderr;

void config_load(const char *program, char *const *environment)
{
    /* The rule of secure_getenv(), which cannot list variables or run before libc has started. */
    config.environment = getauxval(AT_SECURE) ? NULL : environment;
    options_init(&config.options);
    struct out why = {.data = config.complaint, .capacity = sizeof(config.complaint) - 1, .fd = -1};
    options_read(&config.options, config.environment, &why);

    program = file_name_of(program);
    utf8_repair(config.program, program, strnlen(program, sizeof(config.program) - 1));

    config.job = launcher_job(config.environment);
    if (!config.options.run_id[0])
        memcpy(config.options.run_id, config.job.id, sizeof(config.job.id));
    struct utsname system;
    if (!config.options.run_id[0] && uname(&system) == 0) {
        struct out id = {
            .data = config.options.run_id, .capacity = sizeof(config.options.run_id) - 1, .fd = -1};
        out_format(&id, "%s-group-%d", system.nodename, getpgrp());
    }
    fstat(STDERR_FILENO, &first_stderr);
}

/* A host that closes standard error may get its number back for a file of data. */
static bool stderr_is_for_messages(void)
{
    struct stat now;
    return fstat(STDERR_FILENO, &now) == 0 &&
           ((now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino) ||
            isatty(STDERR_FILENO));
}

void log_line(enum log_level level, const char *format, ...)
{
    if (level > config.options.log || !stderr_is_for_messages())
        return;
    OUT_STRING(text, MESSAGE_SIZE);
    va_list arguments;
    va_start(arguments, format);
    out_vformat(&text, format, arguments);
    va_end(arguments);

    OUT_STRING(line, MESSAGE_SIZE);
    out_text(&line, "acceltap: ");
    out_printable(&line, out_string(&text));
    line.data[line.size] = '\n';
    file_write(STDERR_FILENO, line.data, line.size + 1);
}

void log_complaint(void)
{
    static atomic_bool is_said;
    if (config.complaint[0] && !atomic_exchange(&is_said, true))
        log_line(LOG_WARN, "%s; using the default", config.complaint);
}
