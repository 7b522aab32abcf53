// A library as an interpreter calls it: through a binding, and with a part that libc runs.
#include <pthread.h>

#include "tests/mocks/opencl.h"

namespace engine
{
void innermost()
{
    clFinish(nullptr);
}

void simulate()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, innermost);
}
} // namespace engine

namespace pybind11
{
void dispatcher()
{
    engine::simulate();
}
} // namespace pybind11
