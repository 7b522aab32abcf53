/* What holds for every function of the CUDA runtime. */
#include "hooks/cuda/decoders.h"
#include "hooks/gpu/timer.h"

static const char *const patterns[] = {"cuda[A-Z]*", "__cudaLaunch*", NULL};

/* A Python wheel renames its copy, as in libcudart-abc123.so.12. */
static const char *const libraries[] = {"libcudart[-.]*", NULL};

const struct runtime cuda_runtime = {.api = "cuda",
                                     .libraries = libraries,
                                     .landmarks = {"cudaMalloc", "cudaFree", "cudaSetDevice"},
                                     .locate = gpu_locate,
                                     .patterns = patterns,
                                     .deferred_word = "captured",
                                     .defer = gpu_node_captured,
                                     .not_ready = CUDA_NOT_READY,
                                     .abi_follows_version = true,
                                     .is_timed_below = true,
                                     .timer = &gpu_timer,
                                     .times_by_events = true,
                                     .vendor = VENDOR_NVIDIA,
                                     .starts_on_device_0 = true,
                                     .registers_kernels = true};
