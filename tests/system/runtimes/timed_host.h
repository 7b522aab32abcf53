/* What the parts of timed_host.c work with: the simulated device, under any of its names. */
#pragma once

#include <stdio.h>
#include <unistd.h>

#include "tests/mocks/timed_device.h"

#define CALL_IN(library, name, ...) call(library, TEXT(name), (word[11]){__VA_ARGS__})
#define CALL(name, ...) CALL_IN(runtime, name, __VA_ARGS__)
#define AT(variable) ((word)(&(variable)))

/* The host finds it by its name. */
#define PART(name) void part_##name(void)

extern const char *path;
extern void *runtime, *above;
extern const struct mock *device;
extern word stream, other;
extern _Thread_local bool is_quiet;

/* The output has every status and the last error after it, so it shows any that was changed. */
int call(void *library, const char *name, const word *a);

/* Opens the runtime at `path`, chooses device 0 and makes the two streams. */
void start(void);

void launch(word on, word microseconds);
void launch_held(word on, word microseconds);
void choose(word number);
word new_stream(void);

/* What is not collected by then is lost. */
void leave_at_once(void);
