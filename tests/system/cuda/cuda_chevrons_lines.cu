// Launches each kind of kernel that nvcc writes a different stub for.
__global__ void plain(float *values)
{
}

extern "C" __global__ void unmangled(int)
{
}

namespace inner
{
template <typename T> __global__ void generic(T *values)
{
}

static __global__ void local(int)
{
}
} // namespace inner

// It has its kernel's name, as such functions often do.
__attribute__((noinline)) int local()
{
    inner::local<<<1, 1>>>(1); /* line: local */
    return cudaGetLastError() * 0;
}

int main()
{
    plain<<<1, 1>>>(nullptr);                 /* line: first */
    plain<<<2, 1>>>(nullptr);                 /* line: second */
    unmangled<<<1, 1>>>(1);                   /* line: unmangled */
    inner::generic<<<1, 1>>>((int *)nullptr); /* line: generic */
    return local();
}
