/* cudaProfilerStart and its kin. A start or stop that reaches us in two layers counts as one. */
#include "hooks/annotator.h"
#include "hooks/gpu/gpu.h"

DECODER(gpu_profiler_started)
{
    invocation->linker->annotator->turn_for_runtime(true);
}

DECODER(gpu_profiler_stopped)
{
    invocation->linker->annotator->turn_for_runtime(false);
}
