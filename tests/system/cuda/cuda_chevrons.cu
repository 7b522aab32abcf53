// Launches a kernel through the code that nvcc generates, and prints how that went.
#include <cstdio>

template <typename T> __global__ void scale(T *values)
{
}

int main()
{
    scale<float><<<dim3(2, 3, 4), dim3(5, 6, 7)>>>(nullptr);
    std::printf("%d\n", cudaGetLastError());
}
