/* Feeds the process's trace with names and records. Whatever fails, the host goes on. */
#include <errno.h>

#include "hooks/hook.h"
#include "preload/base/slow_path.h"
#include "preload/session/config.h"
#include "preload/session/session.h"

#define NAMES_PER_WRITE (8 * KIB)

bool session_is_behind(void)
{
    struct control *control = session_control();
    return atomic_load_explicit(&control->names_size, memory_order_relaxed) != names_list().size ||
           atomic_load_explicit(&control->contexts, memory_order_relaxed) !=
               atomic_load_explicit(&hook_contexts, memory_order_relaxed);
}

static bool takes_rows(void)
{
    return session->process.level >= LEVEL_CALLS && !atomic_load(&session_control()->is_full);
}

/* Names are due only before the next chunk, but by then there may be megabytes of them. */
static void write_names_early(struct name_list names)
{
    if (names.size < session->writer.names_written + NAMES_PER_WRITE || !takes_rows() ||
        session->files_error || session->has_refused_names)
        return;
    session->has_refused_names = writer_add_names(&session->writer, names) != 0;
}

void session_catch_up(void)
{
    if (!session_is_behind())
        return;
    pthread_mutex_lock(&session->lock);
    struct control *control = session_control();
    struct name_list names = names_list();
    size_t known = atomic_load(&control->names_size);
    size_t size = sizeof(*control) + names.size;
    struct area *area = size <= session->control.size ? &session->control : &session->more_names;
    session_share(area, size);
    if (size <= area->shared)
        name_list_copy(name_list_skip(names, known), area->memory + sizeof(*control) + known);
    /* Release: the names are whole. Pairs with live_names(). */
    atomic_store_explicit(&control->names_size, names.size, memory_order_release);
    atomic_store(&control->contexts, atomic_load(&hook_contexts));
    write_names_early(names);
    pthread_mutex_unlock(&session->lock);
}

void session_note_dropped(int error)
{
    if (error == -ERANGE && session->process.keep == KEEP_LAST) {
        if (session_first_warning())
            log_line(LOG_WARN, "the names in %s do not fit its bound; its latest rows are dropped",
                     session->folder.path);
    } else if (error == -ERANGE)
        log_line(LOG_INFO, "%s has reached its bound; totals go on counting", session->folder.path);
    else if (error && session_first_warning())
        log_line(LOG_WARN, "cannot add to %s: %s; rows are dropped, and totals go on counting",
                 session->folder.path, error_words(error));
}

static int store_rows(const struct vector *chunk)
{
    /* A host that was out of descriptors at its first call may have one to spare by now. */
    if (session->files_error == -EMFILE || session->files_error == -ENFILE)
        session_reopen();
    if (session->files_error)
        return session->files_error;
    int error = writer_add_chunk(&session->writer, chunk, names_list());
    session_note_dropped(error);
    /*
     * A smaller chunk might still fit, but it would leave a hole. A flight recorder is full only of
     * names, which never get fewer, and which each further try would pack again.
     */
    if (error == -ERANGE || (error == -EFBIG && !session->writer.segment))
        atomic_store(&session_control()->is_full, true);
    return error;
}

static int store_chunk(struct chunk *chunk, struct records records)
{
    struct vector *bytes = slow_path_scratch();
    size_t sealed = atomic_load(&session->names_sealed);
    struct name_list names = name_list_skip(names_list(), sealed);
    int error = chunk->has_rows ? 0 : format_write_names(bytes, names);
    if (!error)
        error = format_write_chunk(bytes, chunk, records, clock_pair_now());
    if (error || !chunk->calls)
        return error;
    pthread_mutex_lock(&session->lock);
    if (chunk->has_rows)
        error = store_rows(bytes);
    else if (!session->files_error)
        error = writer_add_essential(&session->writer, bytes);
    if (!chunk->has_rows && !session->files_error && !error)
        session->names_sealed = GREATER(session->names_sealed, sealed + names.size);
    pthread_mutex_unlock(&session->lock);
    return error;
}

void session_store(struct chunk chunk, struct records records)
{
    chunk.has_rows = takes_rows();
    if (chunk.has_rows && store_chunk(&chunk, records) == 0)
        return;
    /* Once the totals are sealed, a call can only be counted by being written. */
    chunk.has_rows = false;
    if (atomic_load(&session->is_closing))
        store_chunk(&chunk, records);
}
