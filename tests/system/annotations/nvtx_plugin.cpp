/* A library with its own copy of NVTX, used through the C++ interface. */
#include <nvtx3/nvtx3.hpp>

struct plugin_domain {
    static constexpr const char *name = "plugin";
};

extern "C" void plugin_work()
{
    NVTX3_FUNC_RANGE_IN(plugin_domain);
    nvtx3::scoped_range range{"scoped"};
}
