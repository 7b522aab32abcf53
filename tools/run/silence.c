/* Looks at the command's file and the options for a reason why nothing was recorded. */
#include "tools/run/silence.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dump/base/files.h"
#include "dump/base/out.h"

static int open_command(const char *command)
{
    if (strchr(command, '/'))
        return open(command, O_RDONLY | O_CLOEXEC);
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        size_t length = strcspn(folder, ":");
        OUT_STRING(path, PATH_MAX);
        out_bytes(&path, folder, length);
        out_format(&path, "%s%s", length ? "/" : "", command);
        if (access(out_string(&path), X_OK) == 0)
            return open(path.data, O_RDONLY | O_CLOEXEC);
        folder += length + (folder[length] == ':');
    }
    return -1;
}

static const char *cause_in_file(int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                    (status.st_mode & S_ISGID && status.st_gid != getgid())))
        return "the program is set-user-id or set-group-id, so the loader ignores LD_PRELOAD";
    Elf64_Ehdr header;
    if (file_read(fd, &header, sizeof(header), 0) != sizeof(header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return "the program is 32-bit";
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        if (file_read(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) !=
                sizeof(segment) ||
            segment.p_type == PT_INTERP)
            return NULL;
    }
    return "the program is statically linked, so nothing can be preloaded into it";
}

static bool explain_filters(struct out *out, const struct options *options)
{
    static const struct interest everything;
    const struct interest *interest = &options->interest;
    const char *const given[] = {
        *options->include ? "--include" : NULL, *options->exclude ? "--exclude" : NULL,
        interest->categories ? "--categories" : NULL,
        memcmp(&interest->devices, &everything.devices, sizeof(everything.devices)) != 0
            ? "--devices"
            : NULL,
        *interest->models ? "--models" : NULL};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i])
            out_format(out, "%s%s", count++ ? " and " : "no call passed ", given[i]);
    return count;
}

static bool explain_options(struct out *out, const struct options *options)
{
    if (options->steps.count && *options->step_mark)
        out_format(out,
                   "the program never reached those --steps, counted by the starts of '%s' "
                   "(after a run without --steps, 'acceltap report --by step' lists them)",
                   options->step_mark);
    else if (options->steps.count)
        out_text(out, "the program never reached those --steps (they are counted by --step-mark, "
                      "acceltap_step() or executions of a model)");
    else if (options->delay_ns || options->duration_ns)
        out_text(out, "the program made no call in the time that --delay and --duration select");
    else if (options->starts_paused)
        out_text(out, "recording was paused, and the program made no call after any start");
    else
        return explain_filters(out, options);
    return true;
}

void silence_explain(struct out *out, const struct options *options, const char *command)
{
    int fd = open_command(command);
    const char *cause = options->level == LEVEL_OFF ? "the level is off"
                        : fd < 0                    ? NULL
                                                    : cause_in_file(fd);
    if (fd >= 0)
        close(fd);
    if (cause)
        out_text(out, cause);
    else if (explain_options(out, options))
        out_text(out, ", or the program called no supported runtime");
    else
        out_text(
            out,
            "the program called no supported runtime and nothing that --hook names, or did so in a "
            "process without LD_PRELOAD (as after sudo, env -i, ssh or docker)");
}
