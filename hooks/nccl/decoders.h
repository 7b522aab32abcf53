/* What the rows of NCCL and RCCL refer to. */
#pragma once

#include "hooks/gpu/collectives.h"

extern const struct runtime nccl_runtime;
