/* A pid may have been reused, or be that of a stranger in another namespace. */
#include "tools/monitor/pids.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/base/timing.h"

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum { STAT_STATE, STAT_START = 19, STAT_FIELDS };

static FILE *open_file(uint64_t pid, const char *name)
{
    char path[64];
    (void)snprintf(path, sizeof(path), "/proc/%lu/%s", pid, name);
    return fopen(path, "re");
}

static bool read_stat(uint64_t pid, uint64_t fields[STAT_FIELDS])
{
    char text[1024] = "";
    FILE *file = open_file(pid, "stat");
    if (!file)
        return false;
    text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
    (void)fclose(file);
    const char *at = strrchr(text, ')');
    for (size_t i = 0; at && i < STAT_FIELDS; i++)
        if ((at = strchr(at, ' ')))
            fields[i] = i == STAT_STATE ? (uint64_t) * ++at : strtoull(++at, NULL, 10);
    return at;
}

/* Another user's mappings are hidden, and so get the benefit of the doubt. */
static bool has_library(uint64_t pid)
{
    FILE *file = open_file(pid, "maps");
    bool has_it = !file;
    char line[PATH_MAX];
    while (!has_it && fgets(line, sizeof(line), file))
        has_it = strstr(line, "libacceltap");
    if (file)
        (void)fclose(file);
    return has_it;
}

bool process_lives(const struct process *process)
{
    uint64_t fields[STAT_FIELDS];
    if (!process_is_on_this_host(process) || !read_stat(process->pid, fields) ||
        fields[STAT_STATE] == 'Z' || fields[STAT_STATE] == 'X')
        return false;
    uint64_t uptime_ns = timing_read_ns(CLOCK_BOOTTIME);
    uint64_t boot_ns = clock_unix_ns() - uptime_ns;
    uint64_t start_ns = boot_ns + fields[STAT_START] * (SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK));
    return start_ns <= process->origin.unix_ns + SECOND_NS / 100 && has_library(process->pid);
}
