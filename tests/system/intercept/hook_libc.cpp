// Uses the parts of the C and C++ runtimes that a wrapper is most likely to break.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>

static sigjmp_buf landing;
static ucontext_t outside, inside;

struct Noisy {
    ~Noisy()
    {
        puts("unwound");
    }
};

static void jumps()
{
    jmp_buf place;
    if (!setjmp(place))
        longjmp(place, 1);
    signal(SIGUSR1, [](int) { siglongjmp(landing, 1); });
    if (!sigsetjmp(landing, 1))
        raise(SIGUSR1);
    static char stack[1 << 16];
    getcontext(&inside);
    inside.uc_stack = {stack, 0, sizeof(stack)};
    inside.uc_link = &outside;
    makecontext(
        &inside, [] { puts("inside"); }, 0);
    swapcontext(&outside, &inside);
}

static void children(bool with_exec)
{
    int status = 0;
    pid_t child = vfork();
    if (!child) {
        if (with_exec)
            execl("/nonexistent", "nothing", nullptr);
        _exit(3);
    }
    waitpid(child, &status, 0);
    printf("vfork %d\n", WEXITSTATUS(status));
    fflush(stdout);
    if (!(child = fork()))
        exit(atoi(std::to_string(4).c_str()));
    waitpid(child, &status, 0);
    printf("fork %d\n", WEXITSTATUS(status));
}

static void unwinding()
{
    try {
        Noisy noisy;
        std::stoi("no number");
    } catch (const std::invalid_argument &error) {
        puts(error.what());
    }
    std::thread([] {
        Noisy noisy;
        pthread_exit(nullptr);
    }).join();
    std::thread sleeper([] {
        Noisy noisy;
        for (;;)
            pause();
    });
    pthread_cancel(sleeper.native_handle());
    sleeper.join();
}

int main(int count, char **)
{
    jumps();
    children(count > 1);
    unwinding();
    for (int i = 0; i < 50000; i++)
        srand48(i);
    printf("%g %Lg\n", std::cos(count), strtold("0.1", nullptr));
    printf("%d\n", !dlopen("libnonexistent.so", RTLD_NOW) && dlerror());
    printf("%d\n", !dlsym(RTLD_NEXT, "nonexistent") && dlerror());
    return 5;
}
