/* A preload that makes searches under /sys look in the folder that MOCK_SYSFS names. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    char moved[PATH_MAX];
    (void)snprintf(moved, sizeof(moved), "%s%s", getenv("MOCK_SYSFS"), pattern);
    return glob64(strncmp(pattern, "/sys/", 5) == 0 ? moved : pattern, flags, on_error,
                  (glob64_t *)found);
}
