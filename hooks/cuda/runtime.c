/* What holds for every function of the CUDA runtime. */
#include "hooks/cuda/decoders.h"
#include "hooks/gpu/timer.h"

static const char *const patterns[] = {"cuda[A-Z]*", "__cudaLaunch*", NULL};

const struct runtime cuda_runtime = {.api = "cuda",
                                     .locate = gpu_locate,
                                     .patterns = patterns,
                                     .deferred_word = "captured",
                                     .not_ready = CUDA_NOT_READY,
                                     .abi_follows_version = true,
                                     .is_timed_below = true,
                                     .timer = &gpu_timer,
                                     .vendor = VENDOR_NVIDIA,
                                     .starts_on_device_0 = true,
                                     .registers_kernels = true};
