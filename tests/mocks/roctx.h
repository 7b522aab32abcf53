/* ROCTx's functions, as both of its libraries declare them. */
#pragma once

#include <stdint.h>

void roctxMarkA(const char *message);
int roctxRangePushA(const char *message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char *message);
void roctxRangeStop(uint64_t id);
int roctxProfilerPause(uint64_t thread);
int roctxProfilerResume(uint64_t thread);
