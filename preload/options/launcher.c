/* Reads the variables of torchrun, the MPI launchers and Slurm. */
#include "preload/options/launcher.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "dump/base/files.h"
#include "dump/format/object.h"
#include "preload/options/options.h"

/* Each has its own names: under Slurm, mpirun's ranks lie in different steps. */
static const struct launcher {
    const char *rank;
    const char *ranks;
    const char *local_ranks;
    const char *job[3]; /* alike in all ranks, and as far as may be in no other job */
} launchers[] = {
    {"RANK",
     "WORLD_SIZE",
     "LOCAL_WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}},
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     NULL,
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri"}},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", NULL, {"PMIX_NAMESPACE"}},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {"PMI_JOBID", "PALS_APID"}},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", NULL, {"MPIRUN_ID"}},
    {"PALS_RANKID", NULL, NULL, {"PALS_APID"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, {"SLURM_STEP_ID"}},
};

static const char *text_of(char *const *environment, const char *name)
{
    const char *text = name ? environment_get(environment, name, strlen(name)) : NULL;
    return text ? text : "";
}

static int64_t number_of(char *const *environment, const char *name)
{
    return name_number(text_of(environment, name), "", "");
}

uint64_t launcher_rank(char *const *environment)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (number_of(environment, launchers[i].rank) >= 0)
            return (uint64_t)number_of(environment, launchers[i].rank);
    return UINT64_MAX;
}

/* The shell of `srun --pty` or salloc has a step's variables, but each command is a run. */
static bool is_in_slurm_shell(const struct launcher *launcher)
{
    bool is_slurm = strcmp(launcher->rank, "SLURM_PROCID") == 0;
    int terminal = is_slurm ? open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

/* A digest, because a trace holds no environment. */
static void name_job(struct parallel_job *job, const struct launcher *launcher,
                     char *const *environment)
{
    static const char *const allocations[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};
    OUT_STRING(marks, 2048);
    out_format(&marks, "%s %lu", launcher->rank, job->ranks);
    for (size_t i = 0; i < COUNT_OF(launcher->job); i++)
        out_format(&marks, " %s", text_of(environment, launcher->job[i]));
    for (size_t i = 0; i < COUNT_OF(allocations); i++)
        out_format(&marks, " %s", text_of(environment, allocations[i]));
    struct utsname system;
    if (number_of(environment, launcher->local_ranks) == (int64_t)job->ranks && uname(&system) == 0)
        out_text(&marks, system.nodename);
    struct out id = {.data = job->id, .capacity = sizeof(job->id) - 1, .fd = -1};
    out_format(&id, JOB_ID_PREFIX "%lx", object_checksum(marks.data, marks.size) >> 16);
}

struct parallel_job launcher_job(char *const *environment)
{
    struct parallel_job job = {0};
    for (const struct launcher *at = launchers; at < launchers + COUNT_OF(launchers); at++) {
        int64_t rank = number_of(environment, at->rank);
        int64_t ranks = number_of(environment, at->ranks);
        /* A rank alone says little: a batch script has SLURM_PROCID too. */
        if (rank < 0 || (ranks < 0 && !*text_of(environment, at->job[0])))
            continue;
        if (ranks == 1 || is_in_slurm_shell(at))
            break;
        job = (struct parallel_job){.rank = (uint64_t)rank, .ranks = (uint64_t)GREATER(ranks, 0)};
        name_job(&job, at, environment);
        break;
    }
    return job;
}
