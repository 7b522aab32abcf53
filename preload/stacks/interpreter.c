/* Finds the interpreter, makes sure of its layout, and learns when its code and its frames end. */
#include "preload/stacks/interpreter.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "buffer/lock.h"
#include "buffer/names.h"
#include "preload/base/slow_path.h"
#include "preload/base/stack_bounds.h"
#include "preload/python/directory.h"
#include "preload/session/config.h"
#include "preload/session/recorder.h"
#include "preload/session/session.h"

/* In steps of about 0.1 ms. A handler's longjmp may have left a walk for good. */
#define WALKER_PATIENCE 20000

/* PyObjectArenaAllocator, through which the memory of frames is unmapped. */
struct arena_allocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void (*free)(void *context, void *memory, size_t size);
};

struct interpreter interpreter;
THREAD_LOCAL uintptr_t interpreter_known_state;

static struct python_directory directory __attribute__((section(PYTHON_DIRECTORY_SECTION), used));

/* Under the lock of meet_on_slow_path(), once the interpreter has been found. */
static struct {
    const char *(*version)(void);
    void (*get_allocator)(struct arena_allocator *allocator);
    void (*set_allocator)(struct arena_allocator *allocator);
    const void *runtime;
    uintptr_t code_type; /* once the layout has been seen to fit */
    void (*free_code)(void *code);
    void (*free_arena)(void *context, void *memory, size_t size);
} python;

static void refuse(const char *what)
{
    atomic_store(&interpreter.own_state, NULL);
    OUT_STRING(note, 256);
    out_format(&note, "the lines of Python: acceltap reads CPython 3.%d to 3.%d, and this is %s",
               PYTHON_OLDEST_MINOR, PYTHON_NEWEST_MINOR, what);
    names_add(NAME_UNSEEN, CATEGORY_OTHER, out_string(&note));
}

static uintptr_t find(const struct module *module, const char *name)
{
    struct symbol_query query = symbol_query_for(name);
    return symbols_find(&module->symbols, &query);
}

void interpreter_look_in(const struct module *module)
{
    if (interpreter.end || !config.options.python || config.options.level < LEVEL_CALLS)
        return;
    uintptr_t own_state = find(module, "PyGILState_GetThisThreadState");
    if (!own_state) {
        if (find(module, "PyPyGILState_Ensure"))
            refuse("PyPy");
        return;
    }
    struct symbol_query runtime = symbol_query_for("_PyRuntime");
    runtime.is_variable = true;
    uintptr_t is_finalizing = find(module, "Py_IsFinalizing");
    interpreter.is_finalizing =
        (int (*)(void))(is_finalizing ? is_finalizing : find(module, "_Py_IsFinalizing"));
    python = (__typeof__(python)){
        .version = (const char *(*)(void))find(module, "Py_GetVersion"),
        (void (*)(struct arena_allocator *))find(module, "PyObject_GetArenaAllocator"),
        (void (*)(struct arena_allocator *))find(module, "PyObject_SetArenaAllocator"),
        (const void *)symbols_find(&module->symbols, &runtime)};
    struct symbol_query evaluator = symbol_query_for("_PyEval_EvalFrameDefault");
    evaluator.size = &interpreter.evaluator_size;
    interpreter.evaluator = symbols_find(&module->symbols, &evaluator);
    interpreter.start = module->start;
    interpreter.end = module->end;
    atomic_store(&interpreter.is_readable, false);
    if (interpreter.is_finalizing && python.version && python.get_allocator && python.set_allocator)
        atomic_store(&interpreter.own_state, (uintptr_t(*)(void))own_state);
    else
        refuse("another interpreter");
}

/* Sequentially consistent: see interpreter_enter(). */
static void await_walkers(void)
{
    static atomic_bool has_given_up;
    atomic_thread_fence(memory_order_seq_cst);
    for (size_t i = 0; i < WALKER_COUNTS; i++)
        for (unsigned attempt = 0; atomic_load(&interpreter.walkers[i].count) && !has_given_up;
             attempt++) {
            has_given_up = attempt == WALKER_PATIENCE;
            wait_briefly(attempt);
        }
}

void interpreter_note_leaving(uintptr_t address)
{
    if (address < interpreter.start || address >= interpreter.end)
        return;
    atomic_store(&interpreter.own_state, NULL);
    SHARED_STORE(directory.count, 0);
    await_walkers();
    interpreter.end = 0;
}

void interpreter_inherit(void)
{
    if (!directory.magic)
        return;
    for (size_t i = 0; i < WALKER_COUNTS; i++)
        atomic_store(&interpreter.walkers[i].count, 0);
    interpreter_known_state = 0;
    memset(directory.threads, 0, directory.count * sizeof(*directory.threads));
    directory.count = directory.trace_id = 0;
}

static void free_code(void *code)
{
    atomic_fetch_add_explicit(interpreter_generation((uintptr_t)code), 1, memory_order_relaxed);
    python.free_code(code);
}

/* The interpreter's end frees the frames of daemon threads, which may still be in a call. */
static void free_arena(void *context, void *memory, size_t size)
{
    if (interpreter.is_finalizing())
        await_walkers();
    python.free_arena(context, memory, size);
}

/* An interpreter that is started anew may have put its own functions back. */
static void watch_frees(void)
{
    enum { DESTRUCTOR_AT = 32 };
    void (**destructor)(void *) =
        (void (**)(void *))(python.code_type + interpreter.layout.header + DESTRUCTOR_AT);
    if (!python.free_code || *destructor == python.free_code) {
        python.free_code = *destructor;
        interpreter.seed++;
        __atomic_store_n(destructor, free_code, __ATOMIC_RELEASE);
    }
    struct arena_allocator allocator;
    python.get_allocator(&allocator);
    if (!python.free_arena || allocator.free == python.free_arena) {
        python.free_arena = allocator.free;
        allocator.free = free_arena;
        atomic_thread_fence(memory_order_release);
        python.set_allocator(&allocator);
    }
}

/* The interpreter's memory is its own, whatever we take it for, so each page is asked about. */
static bool read_warily(const struct python_memory *memory, void *to, uintptr_t from, size_t size)
{
    uintptr_t last = (from + size - 1) & -sizeof(uint64_t);
    if (from < SMALLEST_PAGE || !address_is_readable(from & -sizeof(uint64_t)) ||
        !address_is_readable(last))
        return false;
    memcpy(to, (const void *)from, size);
    return true;
}

/* Sets `code_type`, unless the thread has no frame to tell by. */
static bool frames_fit(uintptr_t state)
{
    const struct python_memory memory = {&interpreter.layout, read_warily};
    uintptr_t owner = 0;
    if (!read_warily(&memory, &owner, state + memory.layout->thread_id, sizeof(owner)) ||
        owner != (uintptr_t)pthread_self())
        return interpreter.is_finalizing();
    struct python_frame frame = {.previous = python_top_frame(&memory, state)};
    uintptr_t type = 0;
    for (size_t i = 0; frame.previous && i < PYTHON_DEPTH; i++) {
        OUT_STRING(text, 64);
        if (!python_frame_read(&memory, frame.previous, &frame) ||
            (!frame.is_shim && !((type = python_code_type(&memory, &frame)) &&
                                 python_frame_file(&memory, &frame, &text) &&
                                 python_frame_function(&memory, &frame, &text))))
            return interpreter.is_finalizing();
    }
    python.code_type = type;
    return true;
}

/* Its text begins as "3.13.2 " does. An alpha or a beta may have any layout. */
static void confirm(uintptr_t state)
{
    OUT_STRING(version, 64);
    const char *text = python.version();
    out_bytes(&version, text, strcspn(text, " "));
    bool is_known = strncmp(text, "3.", 2) == 0 && !strpbrk(out_string(&version), "ab") &&
                    python_layout_find(&interpreter.layout, (unsigned)strtoul(text + 2, NULL, 10),
                                       python.runtime);
    if (is_known && frames_fit(state))
        return;
    out_text(&version, is_known ? " with other structures" : "");
    refuse(out_string(&version));
}

static void list_thread(uintptr_t state)
{
    const struct recorder *recorder = thread_recorder;
    uint64_t tid = (uint64_t)syscall(SYS_gettid);
    size_t place = tid == (uint64_t)getpid() ? 0 : recorder ? recorder->number + 1 : SIZE_MAX;
    if (place >= PYTHON_THREADS_LISTED)
        return;
    directory.layout = interpreter.layout;
    directory.magic = PYTHON_DIRECTORY_MAGIC;
    directory.threads[place] = (struct python_thread){
        state, (uintptr_t)pthread_self(), tid, recorder ? (uintptr_t)recorder->writer.ring : 0};
    directory.count = GREATER(directory.count, place + 1);
    if (recorder)
        directory.trace_id = session->process.id;
}

struct meeting {
    uintptr_t state;
    bool is_for_call;
};

/* A process that makes no call keeps its interpreter as it is. */
static void meet_on_slow_path(void *argument)
{
    const struct meeting *meeting = argument;
    if (!interpreter_is_present())
        return;
    static struct lock lock;
    if (!lock_take(&lock))
        return;
    if (!python.code_type && interpreter_is_present())
        confirm(meeting->state);
    if (python.code_type && !interpreter.generations && meeting->is_for_call)
        interpreter.generations = pages_map(CODE_GENERATIONS * sizeof(*interpreter.generations));
    if (interpreter_is_present())
        list_thread(meeting->state);
    if (interpreter_is_present() && meeting->is_for_call)
        interpreter_known_state = meeting->state;
    if (python.code_type && interpreter.generations && meeting->is_for_call) {
        watch_frees();
        atomic_store(&interpreter.is_readable, true);
    }
    lock_give(&lock);
    if (thread_recorder)
        session_catch_up();
}

bool interpreter_meet(uintptr_t state)
{
    slow_path_run(meet_on_slow_path, &(struct meeting){state, true});
    return interpreter_known_state == state;
}

void interpreter_note_load(void)
{
    uintptr_t (*own_state)(void) = atomic_load(&interpreter.own_state);
    if (!own_state || !config.options.finisher || SHARED_LOAD(directory.count) ||
        interpreter.is_finalizing())
        return;
    uintptr_t state = own_state();
    if (state && syscall(SYS_gettid) == getpid())
        slow_path_run(meet_on_slow_path, &(struct meeting){state, false});
}
