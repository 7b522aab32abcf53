// Launches from functions with the names of PyTorch's operators and of a backward node.
#include <cstddef>

extern "C" int clEnqueueNDRangeKernel(void *, void *, unsigned, const size_t *, const size_t *,
                                      const size_t *, unsigned, void *, void *);

static void launch()
{
    size_t size = 1;
    clEnqueueNDRangeKernel(nullptr, nullptr, 1, nullptr, &size, nullptr, 0, nullptr, nullptr);
}

namespace at::_ops
{
struct mm {
    static void redispatch()
    {
        launch();
    }
    static void call()
    {
        redispatch();
    }
};

struct linear {
    static void call()
    {
        mm::call();
    }
};
} // namespace at::_ops

namespace torch::autograd::generated
{
struct MmBackward0 {
    static void apply()
    {
        at::_ops::mm::call();
        at::_ops::mm::call();
    }
};
} // namespace torch::autograd::generated

int main()
{
    at::_ops::linear::call();
    torch::autograd::generated::MmBackward0::apply();
    launch();
}
