/* A stand-in for NVML, without which XLA finds no device. */
#include <stdio.h>

#include "tests/gpu/simulator/simulator.h"

int nvmlSystemGetDriverVersion(char *text, unsigned size)
{
    (void)snprintf(text, size, "575.57.08");
    return 0;
}

SUCCEEDS(nvmlInit_v2)
SUCCEEDS(nvmlShutdown)
