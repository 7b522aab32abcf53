/* Creates the process's trace. Whatever fails, the host goes on and totals count. */
#include "preload/session/session.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "buffer/lock.h"
#include "hooks/hook.h"
#include "preload/options/output_pattern.h"
#include "preload/session/config.h"
#include "preload/session/control.h"

#define NAME_ATTEMPTS 10000

/* Holds a whole unit of pages wherever it lies, and cannot fail to exist as a mapping could. */
static char storage[2 * PAGES_UNIT];

_Static_assert(sizeof(struct session) <= PAGES_UNIT, "the session must fit its pages");

struct session *session;

static size_t working_path(char path[PATH_MAX])
{
    long size = syscall(SYS_getcwd, path, PATH_MAX);
    return size > 0 && path[0] == '/' ? (size_t)size - 1 : 0;
}

static NEVER_INLINE void note_working_folder(void)
{
    char path[PATH_MAX];
    size_t size = working_path(path);
    if (size && strncmp(session->output, path, size) == 0 &&
        (!session->output[size] || session->output[size] == '/') &&
        stat(".", &session->working) == 0)
        session->working_size = size;
}

/* It may have been renamed since, and its old name must not be made again. */
static void follow_working_folder(void)
{
    struct stat now;
    OUT_STRING(path, PATH_MAX);
    if (!session->working_size || stat(".", &now) < 0 || now.st_dev != session->working.st_dev ||
        now.st_ino != session->working.st_ino || !(path.size = working_path(path.data)))
        return;
    out_text(&path, session->output + session->working_size);
    if (!path.error)
        memcpy(session->output, out_string(&path), path.size + 1);
}

/* Asked at the start, since OpenMP and others later bind each thread to a core of its own. */
static NEVER_INLINE uint64_t count_cores(void)
{
    cpu_set_t allowed[8]; /* the kernel has at most 8,192 */
    return sched_getaffinity(0, sizeof(allowed), allowed) == 0
               ? (uint64_t)CPU_COUNT_S(sizeof(allowed), allowed)
               : NOT_KNOWN;
}

void session_begin(void)
{
    session = (struct session *)pages_round((uintptr_t)storage);
    /* This catches the forks that run no handlers. Where it is not supported, the handler wipes. */
    madvise(session, PAGES_UNIT, MADV_WIPEONFORK);
    if (session->pid)
        memset(session, 0, sizeof(*session));
    control_begin();
    atomic_store(&hook_contexts, 0);
    session->process.origin = clock_origin();
    session->process.cores = count_cores();

    OUT_STRING(pattern, PATH_MAX);
    struct out output = {.data = session->output, .capacity = PATH_MAX - 1, .fd = -1};
    session->output_error =
        output_pattern_anchor(&pattern, config.options.output, config.environment);
    output_pattern_expand(&output, session->output_error ? "." : out_string(&pattern),
                          config.environment);
    if (!session->output_error)
        session->output_error = output.error;
    note_working_folder();
    __atomic_store_n(&session->pid, getpid(), __ATOMIC_RELEASE);
}

bool session_first_warning(void)
{
    return !atomic_exchange(&session->has_warned, true);
}

static void describe_process(struct process *process)
{
    const struct options *options = &config.options;
    struct utsname system;
    if (uname(&system) == 0)
        memcpy(process->host, system.nodename,
               LESSER(sizeof(system.nodename), sizeof(process->host)));
    memcpy(process->program, config.program, sizeof(process->program));
    memcpy(process->run, options->run_id, sizeof(process->run));
    if (getrandom(&process->id, sizeof(process->id), GRND_NONBLOCK) < 0)
        process->id = process->origin.unix_ns ^ (uint64_t)session->pid << 40;
    process->pid = (uint64_t)session->pid;
    process->rank = launcher_rank(config.environment);
    process->ranks = config.job.ranks;
    process->starter = (uint64_t)(options->finisher ? options->finisher : getpgrp());
    process->level = options->level;
    process->csv = options->csv;
    process->device_time = options->device_time;
    memcpy(process->step_mark, options->step_mark, sizeof(process->step_mark));
    process->max_size = options->max_size;
    process->keep = options->keep;
    process->has_facts = true;
    clock_choose(&process->origin);
    process->floor_ticks = clock_floor_ticks();
}

static void out_file_name(struct out *path, const char *text)
{
    for (size_t i = 0; text[i] && i < 64; i++) {
        char lower = (char)(text[i] | 0x20);
        bool is_tame = (lower >= 'a' && lower <= 'z') || strchr("0123456789._+-", text[i]);
        out_bytes(path, is_tame ? &text[i] : "_", 1);
    }
}

static int create_folder(void)
{
    const struct process *process = &session->process;
    int error = session->output_error ? session->output_error : folder_make_all(session->output);
    if (error)
        return error;
    OUT_STRING(path, PATH_MAX - 64); /* leaves room for the names of the files inside */
    out_format(&path, "%s/acceltap-", session->output);
    out_file_name(&path, process->program);
    if (process->rank != NOT_KNOWN) {
        out_text(&path, "-");
        out_file_name(&path, process->host);
        out_format(&path, "-rank%lu", process->rank);
    }
    out_format(&path, "-%lu", process->pid);
    size_t plain_size = path.size;
    error = -EEXIST;
    for (unsigned attempt = 2; error == -EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        error = path.error ? path.error : folder_create(&session->folder, out_string(&path), 0755);
        path.size = plain_size;
        out_format(&path, "-%u", attempt);
    }
    return error;
}

static void note_not_shared(int error)
{
    if (error && session_first_warning())
        log_line(LOG_WARN,
                 "cannot keep live files for %s: %s; recording goes on, but a kill would lose the "
                 "latest calls",
                 session->folder.path, error_words(error));
}

static int open_files(bool with_live_files)
{
    int error = create_folder();
    if (error)
        return error;
    int live_error = with_live_files
                         ? live_create(&session->live, &session->folder, &session->process)
                         : -ENOENT;
    writer_free(&session->writer);
    error = writer_create(&session->writer, &session->folder, &session->process);
    if (error) {
        if (!live_error)
            live_remove(&session->live);
        rmdir(session->folder.path);
        return error;
    }
    if (!live_error) {
        session->has_live = true;
        live_error = live_start_control(&session->control, &session->live, session->process.id);
    }
    if (with_live_files)
        note_not_shared(live_error);
    log_line(LOG_INFO, "recording %s into %s", level_words[session->process.level],
             session->folder.path);
    return 0;
}

int session_reopen(void)
{
    return session->files_error = open_files(false);
}

bool session_open(void)
{
    if (session->is_open)
        return true;
    if (area_reserve(&session->control, sizeof(struct control), LIVE_CONTROL) != 0)
        return false;
    session->more_names = area_view(&session->control, 0);
    describe_process(&session->process);
    follow_working_folder();
    session->files_error = open_files(!atomic_load(&session->is_closing));
    if (session->files_error && session_first_warning())
        log_line(LOG_WARN,
                 "cannot write a trace in %s: %s; the program runs on, and its rows are dropped",
                 session->output, error_words(session->files_error));
    control_open();
    session->is_open = true;
    return true;
}

void session_share(struct area *area, size_t size)
{
    /* Rings without the control block would be of no use to anyone. */
    if (session->control.shared && !atomic_load(&session->is_closing))
        note_not_shared(area_share(area, &session->live, size));
    else
        area->is_stuck = true;
    if (area->is_stuck)
        atomic_store(&session_control()->has_private, true);
}
