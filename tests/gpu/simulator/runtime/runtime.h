/* The simulated CUDA runtime. The real one needs the driver's private tables. */
#pragma once

#include <cuda_runtime_api.h>

#include "tests/gpu/simulator/client.h"
#include "tests/gpu/simulator/tracer.h"

#pragma GCC visibility push(hidden)

/* Makes the first device's context current on a thread that has none. */
void runtime_enter(void);

/* Keeps an error for cudaGetLastError. The two APIs number their errors alike. */
cudaError_t runtime_result(CUresult status);

struct tracing *runtime_tracing(void);

#pragma GCC visibility pop

#define TRACED(body) TRACED_BY(runtime_tracing(), NULL, body)

/* The name is quoted before it is passed on, because the headers make macros of some. */
#define CALL_NAMED(function, name, ...)                                                            \
    (runtime_enter(),                                                                              \
     runtime_result(TRACED(DRIVER_FORM(__typeof__(&function), name, BASE_RELEASE)(__VA_ARGS__))))
#define CALL(function, ...) CALL_NAMED(function, #function, __VA_ARGS__)
