/* ledger_steps STEP...: alternates calls with changes to what the process may write. */
#include <sys/auxv.h>

#include "tests/system/support/ledger.h"

static int first_hoarded, last_hoarded;

static void hoard_descriptors(void)
{
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    first_hoarded = dup(STDOUT_FILENO);
    for (int fd = first_hoarded; fd >= 0; fd = dup(STDOUT_FILENO))
        last_hoarded = fd;
}

static void release_descriptors(void)
{
    for (int fd = first_hoarded; fd <= last_hoarded; fd++)
        CHECK(close(fd) == 0);
}

static void die(void)
{
    ledger_print();
    kill(getpid(), SIGKILL);
}

static void print_security(void)
{
    printf("secure %lu\n", getauxval(AT_SECURE));
}

static void start_calling(void)
{
    if (!scene.queue)
        scene = scene_create();
}

int main(int count, char **arguments)
{
    static const struct scenario steps[] = {
        {"wait", wait_for_test}, {"hoard", hoard_descriptors}, {"release", release_descriptors},
        {"kill", die},           {"security", print_security}, {NULL, NULL},
    };
    unlink("ledger");
    ledger_map();
    for (int i = 1; i < count; i++) {
        unsigned long number = 0;
        if (sscanf(arguments[i], "calls=%lu", &number) == 1) {
            start_calling();
            ledger_calls(0, number);
        } else if (sscanf(arguments[i], "threads=%lu", &number) == 1) {
            start_calling();
            pthread_t threads[4];
            for (unsigned lane = 0; lane < 4; lane++)
                threads[lane] = ledger_thread(lane + 1, number);
            for (unsigned lane = 0; lane < 4; lane++)
                pthread_join(threads[lane], NULL);
        } else if (sscanf(arguments[i], "file_limit=%lu", &number) == 1) {
            CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){number, number}) == 0);
        } else {
            scenario_play(steps, arguments[i]);
        }
    }
    ledger_print();
    return 0;
}
