/* Throws among calls that have no record, or that a longjmp has left. The argument says which. */
#include <csetjmp>
#include <cstring>

extern "C" {
#include "tests/mocks/opencl.h"
}

static cl_command_queue queue;
static std::jmp_buf back;
static bool jumps;

static void inside(const char *function)
{
    bool is_inner = std::strcmp(function, "clFlush") == 0;
    if (is_inner && jumps)
        std::longjmp(back, 1);
    if (is_inner)
        throw 1;
    if (jumps) {
        if (!setjmp(back))
            clFlush(queue);
        throw 2;
    }
    try {
        clFlush(queue);
    } catch (int) {
    }
}

int main(int, char **arguments)
{
    queue = scene_create().queue;
    jumps = std::strcmp(arguments[1], "jump") == 0;
    mock_on_call(inside);
    try {
        clFinish(queue);
    } catch (int) {
    }
    clReleaseCommandQueue(queue);
}
