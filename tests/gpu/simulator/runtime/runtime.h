/* The simulated CUDA runtime. The real one needs the driver's private tables. */
#pragma once

#include <cuda_runtime_api.h>

#include "tests/gpu/simulator/client.h"

#pragma GCC visibility push(hidden)

/* Makes the first device's context current on a thread that has none. */
void runtime_enter(void);

/* Keeps an error for cudaGetLastError. The two APIs number their errors alike. */
cudaError_t runtime_result(CUresult status);

#pragma GCC visibility pop

#define CALL(function, ...)                                                                        \
    (runtime_enter(),                                                                              \
     runtime_result(DRIVER_FORM(__typeof__(&function), #function, BASE_RELEASE)(__VA_ARGS__)))
