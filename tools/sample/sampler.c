/* Starts and ends the process that samples. */
#include "tools/sample/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/options/options.h"
#include "tools/base/units.h"
#include "tools/sample/rounds.h"

#define FLAG "sample-interval"
#define DEFAULT_INTERVAL_NS 100000000
#define LEAST_INTERVAL_NS 10000000

/* A round that has lasted this long is worth a word. */
#define STALL_NS 3000000000U

/* A driver may take seconds to let a killed process go. */
#define DYING_PATIENCE_NS 20000000

#define MISSING "the last samples of clock, power and temperature are missing: "

struct flag sampler_flag(const char **value)
{
    return (struct flag){FLAG, 0, "TIME",
                         "How often the devices' clock, power and temperature are read: 10ms or "
                         "more, or off. The default is 100ms, or more where reading is costly.",
                         value};
}

struct sampler sampler_make(const char *value)
{
    struct value typed = value_trimmed(value ? value : "", value ? strlen(value) : 0);
    uint64_t interval_ns = DEFAULT_INTERVAL_NS;
    if (typed.length && word_index(switch_words, typed.text, typed.length) % 2 == 0)
        return (struct sampler){0};
    if (typed.length && (value_duration(typed, &interval_ns) || interval_ns < LEAST_INTERVAL_NS))
        die("--" FLAG
            " cannot be '%.60s': it accepts off, or a time from 10ms, such as 250ms or 2s",
            value);
    return (struct sampler){interval_ns, .is_thrifty = !typed.length};
}

static int note_highest(void *highest, const char *name)
{
    *(int64_t *)highest = GREATER(*(int64_t *)highest, name_number(name, "", ""));
    return 0;
}

/* A library's chatter stays out of the user's output, and no pipe is kept from closing. */
static int keep_only(int socket)
{
    int kept = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int64_t highest = kept;
    struct folder open_files;
    if (folder_adopt(&open_files, "/proc/self/fd") == 0)
        folder_each(&open_files, note_highest, &highest);
    for (int fd = 0; fd <= highest; fd++)
        if (fd != kept)
            close(fd);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        (void)open("/dev/null", O_RDWR);
    return kept;
}

/* With a session of its own and every signal blocked, only its parent or a crash ends it. */
static _Noreturn void be_sampler(const struct sampler *sampler, int socket, pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    setsid();
    prctl(PR_SET_NAME, "device-sampler");
    unsetenv("LD_PRELOAD"); /* programs that a library starts are not to be recorded */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    rounds_run(keep_only(socket), sampler);
    _exit(0);
}

static void start(struct sampler *sampler)
{
    int sockets[2];
    sampler->pid = -1;
    sampler->busy_since_ns =
        mmap(NULL, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sampler->busy_since_ns == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return;
    sigset_t all;
    sigset_t former;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &former);
    pid_t parent = getpid();
    sampler->pid = fork();
    if (sampler->pid == 0)
        be_sampler(sampler, sockets[1], parent);
    sigprocmask(SIG_SETMASK, &former, NULL);
    close(sockets[1]);
    sampler->socket = sockets[0];
}

bool sampler_follow(struct sampler *sampler, const struct trace *trace)
{
    const char *path = trace->folder.path;
    if (!sampler->interval_ns || trace->folder.owner != geteuid())
        return true;
    if (!sampler->pid)
        start(sampler);
    return sampler->pid < 0 ||
           send(sampler->socket, path, strlen(path), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0 ||
           errno != EAGAIN;
}

static void kill_and_reap(pid_t pid)
{
    kill(pid, SIGKILL);
    kill(-pid, SIGKILL);
    uint64_t end_ns = clock_monotonic_ns() + DYING_PATIENCE_NS;
    while (waitpid(pid, NULL, WNOHANG) == 0 && clock_monotonic_ns() < end_ns)
        usleep(100);
}

void sampler_stop(struct sampler *sampler, bool aloud)
{
    pid_t pid = sampler->pid;
    if (pid < 0 && aloud)
        say("there are no samples of clock, power and temperature: the sampler could not start");
    if (pid > 0) {
        siginfo_t death = {0};
        waitid(P_PID, (id_t)pid, &death, WEXITED | WNOHANG | WNOWAIT);
        uint64_t since_ns = atomic_load(sampler->busy_since_ns);
        uint64_t busy_ns = since_ns ? clock_monotonic_ns() - since_ns : 0;
        kill_and_reap(pid);
        close(sampler->socket);
        if (aloud && death.si_pid)
            say(MISSING "the sampler ended with %s %d",
                death.si_code == CLD_EXITED ? "status" : "signal", death.si_status);
        else if (aloud && busy_ns > STALL_NS)
            say(MISSING "the sampler was stuck for %s", readable_time(busy_ns).text);
    }
    *sampler = (struct sampler){0};
}
