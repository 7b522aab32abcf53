/* The sizes of collectives, for NCCL, RCCL and HCCL. */
#pragma once

#include "hooks/hook.h"

/* The bytes of one element of the runtime's own data type, or 0 for a type that we do not know. */
uint64_t gpu_data_type_size(const struct runtime *runtime, uint32_t type);

DECODER(gpu_collective); /* before; at: count, data type */
