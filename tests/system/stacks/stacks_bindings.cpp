/* Uses OpenCL through its C++ bindings, whose frames are inlined or compiled into the program. */
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

namespace shop
{

template <typename T> struct Till {
    static __attribute__((noinline)) void count(cl::CommandQueue &queue, cl::Buffer &buffer)
    {
        T values[16];
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof(values), values); /* line: read */
    }
};

} // namespace shop

int main()
{
    cl::Context context(CL_DEVICE_TYPE_ALL); /* line: context */
    cl::CommandQueue queue(context);
    cl::Buffer buffer(context, CL_MEM_READ_WRITE, 4096);
    cl::Program program(context, "kernel void add(global int *v) { v[get_global_id(0)]++; }", true);
    cl::KernelFunctor<cl::Buffer> add(program, "add");
    for (int i = 0; i < 3; i++)
        add(cl::EnqueueArgs(queue, cl::NDRange(16)), buffer); /* line: launch */
    shop::Till<int>::count(queue, buffer);
    shop::Till<char>::count(queue, buffer);
    return 0;
}
