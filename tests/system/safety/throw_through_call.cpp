/* Throws through two nested calls, many times, and catches outside them or in between. */
#include <cstdio>
#include <cstring>
#include <stdexcept>

extern "C" {
#include "tests/mocks/opencl.h"
}

static cl_command_queue queue;
static int destroyed, caught;
static bool catches_inside;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

static void inside(const char *function)
{
    Guard guard;
    if (std::strcmp(function, "clFlush") == 0)
        throw std::runtime_error(function);
    try {
        clFlush(queue);
    } catch (const std::runtime_error &) {
        if (!catches_inside)
            throw;
        caught++;
    }
}

int main()
{
    queue = scene_create().queue;
    mock_on_call(inside);
    for (int i = 0; i < 600; i++) {
        catches_inside = i % 2;
        try {
            clFinish(queue);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    clReleaseCommandQueue(queue);
    std::printf("%d caught, %d destroyed\n", caught, destroyed);
}
