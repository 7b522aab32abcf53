/* Mocks of management libraries take their answers from files, in the folder MOCK_SYSFS. */
#pragma once

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first line of OBJECT/NAME, which lasts until the next call; or null. */
static inline const char *mock_text(const char *object, const char *name)
{
    static char text[PATH_MAX];
    (void)snprintf(text, sizeof(text), "%s/%s/%s", getenv("MOCK_SYSFS"), object, name);
    FILE *file = fopen(text, "r");
    if (!file)
        return NULL;
    const char *line = fgets(text, sizeof(text), file);
    (void)fclose(file);
    text[strcspn(text, "\n")] = '\0';
    return line;
}

/* Adds "PID WHAT" to the file `log`. */
static inline void mock_log(const char *what)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof(path), "%s/log", getenv("MOCK_SYSFS"));
    FILE *file = fopen(path, "a");
    (void)fprintf(file, "%d %s\n", getpid(), what);
    (void)fclose(file);
}

/* Returns 0, or 3 without such a file. In place of a number, the file may name a misdeed. */
static inline int mock_number(const char *object, const char *name, int *value)
{
    const char *text = mock_text(object, name);
    *value = text ? (int)strtol(text, NULL, 10) : 77;
    if (!text || !(text[0] >= 'a' && text[0] <= 'z'))
        return text ? 0 : 3;
    mock_log(text);
    if (strcmp(text, "slow") == 0)
        return usleep(30000), 3;
    printf("chatter\n");
    (void)fprintf(stderr, "chatter\n");
    if (strcmp(text, "crash") == 0)
        abort();
    if (strcmp(text, "exit") == 0)
        exit(9);
    for (;;)
        pause();
}
