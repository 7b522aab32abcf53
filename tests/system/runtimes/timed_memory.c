/* Parts of timed_host.c: memory is gained and lost. */
#include "tests/system/runtimes/timed_host.h"

PART(memory)
{
    word first = 0, second = 0, pinned = 0, physical = 0;
    uint32_t on_device_1[8] = {PICK(1, 1, 0), 0, PICK(1, 1, 0), 1, PICK(0, 0, 1)};
    CALL(ALLOCATE, AT(first), 1000);
    CALL(ALLOCATE, AT(second), 200);
    CALL(ALLOCATE, AT(second), 1UL << 50);
    CALL(ALLOCATE_HOST, AT(pinned), 30);
    CALL(FREE_HOST, pinned);
    choose(1);
    CALL(FREE, first);
    CALL(PHYSICAL_CREATE, AT(physical), 4096, AT(on_device_1));
    CALL(MAP, 1 << 20, 4096, 0, physical);
    CALL(PHYSICAL_RELEASE, physical);
    CALL(ALLOCATE, AT(first), 4);
    CALL(UNMAP, 1 << 20, 4096);
    choose(0);
    CALL(DEVICE_RESET, 0);
}

#ifdef CUDA
PART(nested_memory)
{
    word address = 0, created = 0;
    CALL_IN(above, cudaMalloc, AT(address), 1000);
    CALL_IN(above, cudaFree, address);
    CALL_IN(above, cudaMalloc, AT(address), 50);
    CALL(cuCtxCreate_v2, AT(created), 0, 0);
    CALL(ALLOCATE, AT(address), 7);
    CALL(cuCtxDestroy_v2, created);
}
#endif
