/* Hands rings to threads, and looks after them between calls. */
#include "preload/session/recorder.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/base/lifecycle.h"
#include "preload/session/checkpoint.h"
#include "preload/session/session.h"

/* How many rings a new thread tries before it makes one. */
#define PROBES 128

/* Signal handlers that interrupt our code inside one another. */
#define HANDLER_DEPTH 8

/* A signal handler runs at least this far below the code that it interrupted. */
#define SIGNAL_FRAME_SIZE 1024

/* The time to aim at for one fold. Its words vary, since one of many names costs fifty of few. */
#define FOLD_NS 50000
#define SMALLEST_FOLD_STEP 512

THREAD_LOCAL struct recorder *thread_recorder;
THREAD_LOCAL struct recorder *thread_annotations;

static void store_records(struct ring_writer *writer, uint64_t sequence, struct records records)
{
    struct chunk chunk = {.ring = RECORDER_OF(writer, writer)->number,
                          .sequence = sequence,
                          .record_kind = (enum record_kind)writer->ring->record_kind};
    session_store(chunk, records);
}

/* The cells begin this far into their area, which must begin on a page of the ring's file. */
#define CELLS_START (sizeof(struct ring) % PAGES_UNIT)

static bool grow_cells(struct recorder *recorder, size_t size)
{
    session_share(&recorder->cells, CELLS_START + size);
    if (area_extend(&recorder->cells, CELLS_START + size) != 0)
        return false;
    recorder->writer.tally.cells = (void *)(recorder->cells.memory + CELLS_START);
    return true;
}

static bool provide_cells(struct tally *tally, size_t size)
{
    struct recorder *recorder = RECORDER_OF(tally, writer.tally);
    if (CELLS_START + size <= recorder->cells.size)
        return true;
    /* Once for each spill, or else every call would pay for the attempt. */
    if (recorder->refused_in == tally->generation)
        return false;
    pthread_mutex_lock(&session->lock);
    bool has_grown = grow_cells(recorder, size);
    pthread_mutex_unlock(&session->lock);
    recorder->refused_in = has_grown ? 0 : tally->generation;
    return has_grown;
}

/* All memory comes before the file, because a thread that gets no ring tries again at each call. */
static bool make_ring(struct recorder *recorder)
{
    OUT_STRING(name, 32);
    out_format(&name, LIVE_RING_PREFIX "%u", session->recorder_count);
    struct area *area = &recorder->area;
    if (area_reserve(area, sizeof(struct ring) + TALLY_CELLS_SIZE(1), out_string(&name)) != 0)
        return false;
    recorder->cells = area_view(area, sizeof(struct ring) - CELLS_START);
    if (area_extend(&recorder->cells, CELLS_START + TALLY_CELLS_SIZE(1)) != 0 ||
        tally_init(&recorder->writer.tally, ring_cells((void *)area->memory), RING_CELLS) != 0)
        return false;
    session_share(area, area->size);
    recorder->cells.is_stuck = area->is_stuck;
    return grow_cells(recorder, TALLY_CELLS_SIZE(1));
}

static struct recorder *recorder_create(enum record_kind record_kind)
{
    struct recorder *recorder =
        session->recorder_count < RING_LIMIT ? pages_map(sizeof(*recorder)) : NULL;
    if (!recorder)
        return NULL;
    madvise(recorder, sizeof(*recorder), MADV_WIPEONFORK);
    struct ring_writer *writer = &recorder->writer;
    if (!make_ring(recorder)) {
        pages_unmap(recorder->cells.memory, recorder->cells.size);
        pages_unmap(recorder->area.memory, recorder->area.size);
        pages_unmap(recorder, sizeof(*recorder));
        return NULL;
    }
    writer->ring = (void *)recorder->area.memory;
    recorder->getters = writer->ring->getters;
    SHARED_STORE(writer->ring->record_kind, record_kind);
    writer->sink = store_records;
    writer->tally.provide = provide_cells;
    recorder->spill_limit = writer_ring_limit(&session->process);
    recorder->number = session->recorder_count++;
    session->writer.rings = session->recorder_count;
    recorder->next = session->recorders;
    session->recorders = recorder;
    return recorder;
}

/* Asking the kernel needs no destructor, so calls from the thread's own destructors are safe. */
static struct recorder *recorder_of_ended_thread(enum record_kind record_kind, pid_t own_tid,
                                                 bool is_first)
{
    for (uint32_t i = 0; i < LESSER(session->recorder_count, PROBES); i++) {
        struct recorder *recorder =
            session->next_to_probe ? session->next_to_probe : session->recorders;
        session->next_to_probe = recorder->next;
        if (recorder->writer.ring->record_kind != record_kind)
            continue;
        /* Another thread may yet resume a coroutine that this one left inside a call. */
        if (session->recorder_count < PROBES && ring_innermost(recorder->writer.ring))
            continue;
        if (recorder->tid == own_tid
                ? is_first
                : syscall(SYS_tgkill, session->pid, recorder->tid, 0) < 0 && errno == ESRCH)
            return recorder;
    }
    return NULL;
}

static struct recorder *recorder_take(enum record_kind record_kind, bool is_first)
{
    pid_t tid = (pid_t)syscall(SYS_gettid);
    /* A child of vfork() leaves its ring to the parent's thread, so the ring must not look free. */
    bool is_borrowed = getpid() != session->pid;
    pthread_mutex_lock(&session->lock);
    struct recorder *recorder = NULL;
    if (session_open() && !(recorder = recorder_of_ended_thread(record_kind, tid, is_first)))
        recorder = recorder_create(record_kind);
    if (recorder)
        recorder->tid = is_borrowed ? 0 : tid;
    pthread_mutex_unlock(&session->lock);
    if (!recorder)
        return NULL;
    recorder->for_handlers = NULL;
    atomic_store(&recorder->due, 0);
    ring_adopt(&recorder->writer, (uint32_t)tid, is_first && record_kind == RECORD_KIND_CALL);
    atomic_store(&recorder->gate, GATE_OPEN);
    return recorder;
}

/* With no `tid`, it never looks free. */
void recorder_add_span_ring(struct recorder *recorder)
{
    pthread_mutex_lock(&session->lock);
    struct recorder *spans = recorder_create(RECORD_KIND_SPAN);
    if (spans)
        ring_adopt(&spans->writer, (uint32_t)recorder->writer.ring->tid, false);
    pthread_mutex_unlock(&session->lock);
    recorder->for_spans = spans;
}

/* If the new call is not in a handler on top of the busy one, a handler has left that by a jump. */
static bool was_left_shut(const struct recorder *recorder, uintptr_t frame)
{
    stack_t alternate;
    if (frame + SIGNAL_FRAME_SIZE <= atomic_load(&recorder->gate) ||
        sigaltstack(NULL, &alternate) < 0)
        return false;
    uintptr_t start = (uintptr_t)alternate.ss_sp;
    return alternate.ss_flags & SS_DISABLE || frame - start >= alternate.ss_size ||
           atomic_load(&recorder->gate) - start < alternate.ss_size;
}

static struct recorder *find_open(struct recorder **link, enum record_kind record_kind,
                                  uintptr_t frame)
{
    if (*link && atomic_load(&(*link)->gate) == GATE_WIPED)
        *link = NULL;
    for (int depth = 0; depth < HANDLER_DEPTH; depth++, link = &(*link)->for_handlers) {
        if (!*link && !(*link = recorder_take(record_kind, depth == 0)))
            break;
        if (atomic_load(&(*link)->gate) == GATE_OPEN || was_left_shut(*link, frame)) {
            atomic_store(&(*link)->gate, GATE_OPEN);
            return *link;
        }
    }
    return NULL;
}

struct recorder *recorder_for_thread(uintptr_t frame)
{
    return find_open(&thread_recorder, RECORD_KIND_CALL, frame);
}

struct recorder *recorder_for_annotations(uintptr_t frame)
{
    return find_open(&thread_annotations, RECORD_KIND_ANNOTATION, frame);
}

static void fold_ahead(struct recorder *recorder)
{
    uint64_t start_ns = clock_monotonic_ns();
    size_t before = recorder->writer.folded_words;
    ring_fold_ahead(&recorder->writer);
    uint64_t affordable =
        (recorder->writer.folded_words - before) * FOLD_NS / (clock_monotonic_ns() - start_ns + 1);
    /* By halves and doubles, because any one time may include another thread's turn. */
    uint32_t step = recorder->fold_step;
    step = (uint32_t)LESSER(GREATER(affordable, step / 2), 2 * step);
    recorder->fold_step = LESSER(GREATER(step, SMALLEST_FOLD_STEP), RING_WORDS);
}

/* A span without a cell already counts as uncollected. */
static void note_missing_cells(struct recorder *recorder)
{
    struct tally *tally = &recorder->writer.tally;
    uint64_t uncounted = tally_uncounted(tally) - recorder->uncounted;
    recorder->uncounted += uncounted;
    if (recorder->writer.ring->record_kind == RECORD_KIND_CALL)
        atomic_fetch_add(&session->lost_calls, uncounted);
    if (recorder->writer.ring->record_kind == RECORD_KIND_ANNOTATION)
        atomic_fetch_add(&session->lost_annotations, uncounted);
    names_add(NAME_UNSEEN, CATEGORY_OTHER,
              "the percentiles or the totals of some calls: there was no memory for them");
    session_catch_up();
    tally->error = 0;
}

/* No one call pays for a whole spill: the totals are folded on the way, in steps. */
static void fold_or_spill(struct recorder *recorder, bool must_spill)
{
    uint32_t load = state_words(ring_state(recorder->writer.ring)) + recorder->surcharge;
    if (load < recorder->limit && !must_spill)
        return;
    fold_ahead(recorder);
    if (load >= recorder->spill_limit || must_spill) {
        ring_spill(&recorder->writer);
        load = recorder->surcharge = 0;
    }
    recorder->limit = LESSER(load + recorder->fold_step, recorder->spill_limit);
}

void recorder_service(struct recorder *recorder)
{
    struct ring *ring = recorder->writer.ring;
    uint64_t start = clock_now();
    session_catch_up();
    if (start >= atomic_load(&recorder->due)) {
        /* Pairs at doubling ages keep the error of a killed process's times within a few reads. */
        ring_note_clock(ring, clock_pair_now());
        uint64_t due = checkpoint_keep();
        atomic_store(&recorder->due, LESSER(due, start + (start - session->process.origin.ticks)));
    }
    /* After the store above, so that the exiting thread's 0 cannot be lost. See finish.c. */
    bool is_closing = atomic_load(&session->is_closing);
    if (is_closing)
        atomic_store(&recorder->due, 0);
    fold_or_spill(recorder, is_closing);
    /* What has only been folded ahead is not lost yet: a snapshot folds it again. */
    if (recorder->writer.tally.error && !recorder->writer.folded_words)
        note_missing_cells(recorder);
    SHARED_STORE(ring->own_ticks, ring->own_ticks + (clock_now() - start));
    if (is_closing && ring->record_kind != RECORD_KIND_SPAN)
        session_await_finish();
}

int recorders_seal(struct seal *seal)
{
    int error = 0;
    for (struct recorder *recorder = session->recorders; recorder && !error;
         recorder = recorder->next) {
        seal->snapshot.cells_apart = recorder->writer.tally.cells;
        error = seal_ring(seal, recorder->number, recorder->writer.ring, RING_SIZE);
    }
    seal->snapshot.cells_apart = NULL;
    return error;
}

void recorder_forget(void)
{
    for (struct recorder *recorder = thread_recorder; recorder; recorder = recorder->for_handlers)
        atomic_store(&recorder->gate, GATE_WIPED);
    thread_recorder = NULL;
    thread_annotations = NULL;
}
