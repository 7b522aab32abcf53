/* What the CUDA runtime's table names. HIP has use for all of its decoders, so they are shared. */
#pragma once

#include "hooks/gpu/runtime_api.h"

extern const struct runtime cuda_runtime;
