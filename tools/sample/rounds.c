/* In each round every device is read once, and every process gets its rows. */
#include "tools/sample/rounds.h"

#include <poll.h>
#include <sys/socket.h>

#include "tools/base/timing.h"
#include "tools/sample/follower.h"

/* How often new devices are looked for: a process tends to name its first right at its start. */
#define LOOK_NS 100000000
#define EAGER_LOOK_NS 5000000
#define EAGER_LOOKS 20

/* By default, rounds take one part in this many of a core, and of a driver's time, at most. */
#define CPU_THRIFT 300
#define WALL_THRIFT 10

struct rounds {
    const struct sampler *sampler;
    struct follower *followers;
    struct gauge *gauges;
    uint64_t due_ns;
    uint64_t earned_ns; /* the interval that the latest round's cost calls for */
    unsigned eager_looks;
};

static void drop_ended(struct rounds *rounds)
{
    for (struct follower **link = &rounds->followers; *link;) {
        struct follower *follower = *link;
        if (live_is_running(&follower->live)) {
            link = &follower->next;
            continue;
        }
        *link = follower->next;
        follower_close(follower, &rounds->gauges);
    }
}

static void make_round(struct rounds *rounds)
{
    const struct sampler *sampler = rounds->sampler;
    for (struct gauge *gauge = rounds->gauges; gauge; gauge = gauge->next)
        gauge_prepare(gauge);
    uint64_t start_ns = clock_monotonic_ns();
    uint64_t start_cpu_ns = timing_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (struct gauge *gauge = rounds->gauges; gauge; gauge = gauge->next)
        gauge_read(gauge);
    /* After the reading, so that no row is later than its process. */
    drop_ended(rounds);
    for (struct follower *follower = rounds->followers; follower; follower = follower->next)
        follower_write(follower, rounds->gauges, sampler->interval_ns);
    uint64_t cpu_ns = timing_read_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns;
    uint64_t wall_ns = clock_monotonic_ns() - start_ns;
    uint64_t earned_ns = GREATER(CPU_THRIFT * cpu_ns, WALL_THRIFT * wall_ns);
    /* One costly round, such as the first, leaves no gap. */
    uint64_t thrifty_ns = sampler->is_thrifty ? LESSER(earned_ns, rounds->earned_ns) : 0;
    rounds->earned_ns = earned_ns;
    rounds->due_ns = start_ns + GREATER(sampler->interval_ns, thrifty_ns);
}

static int pause_ms(struct rounds *rounds)
{
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t look_ns = rounds->eager_looks ? EAGER_LOOK_NS : LOOK_NS;
    rounds->eager_looks -= rounds->eager_looks > 0;
    uint64_t pause_ns = LESSER(look_ns, rounds->due_ns - LESSER(now_ns, rounds->due_ns));
    return rounds->followers ? (int)((pause_ns + 999999) / 1000000) : -1;
}

static bool take_traces(struct rounds *rounds, int socket)
{
    char path[PATH_MAX];
    ssize_t size = 0;
    while ((size = recv(socket, path, sizeof(path) - 1, MSG_DONTWAIT)) > 0) {
        path[size] = '\0';
        struct follower *follower = follower_open(path);
        if (!follower)
            continue;
        follower->next = rounds->followers;
        rounds->followers = follower;
        rounds->eager_looks = EAGER_LOOKS;
    }
    return size < 0;
}

void rounds_run(int socket, const struct sampler *sampler)
{
    struct rounds rounds = {.sampler = sampler};
    struct pollfd news = {.fd = socket, .events = POLLIN};
    while (poll(&news, 1, pause_ms(&rounds)) <= 0 || take_traces(&rounds, socket)) {
        uint64_t now_ns = clock_monotonic_ns();
        atomic_store(sampler->busy_since_ns, now_ns);
        bool has_news = false;
        for (struct follower *follower = rounds.followers; follower; follower = follower->next)
            has_news |= follower_look(follower, &rounds.gauges);
        if (has_news)
            rounds.eager_looks = 0;
        if (has_news || now_ns >= rounds.due_ns)
            make_round(&rounds);
        atomic_store(sampler->busy_since_ns, 0);
    }
}
