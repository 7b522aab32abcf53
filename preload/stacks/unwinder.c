/*
 * libunwind lives in a namespace of its own, where the host's exceptions cannot find it and its
 * dependencies cannot stand in for the host's. Being the only user of that copy, we give it made-up
 * registers and memory, and see what it does with them.
 */
#include "preload/stacks/unwinder.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <string.h>
#include <unistd.h>

#include "preload/base/stack_bounds.h"
#include "preload/loader/next.h"
#include "preload/loader/slots.h"

/* The general library, which reads everything through functions that can be replaced. */
#if defined(__x86_64__)
#define LIBRARY "libunwind-x86_64.so.8"
#define FRAME_POINTER UNW_X86_64_RBP
#define PROGRAM_COUNTER UNW_X86_64_RIP
#elif defined(__aarch64__)
#define LIBRARY "libunwind-aarch64.so.8"
#define FRAME_POINTER UNW_AARCH64_X29
#define PROGRAM_COUNTER UNW_AARCH64_PC
#endif

#define QUOTED(name) #name
#define FIND(library, name) ((__typeof__(&(name)))next_lookup(library, QUOTED(name), NULL))

/* Each made-up value lies in the middle of a range of its own, so that sums can be traced to it. */
enum { FROM_NOWHERE, FROM_SP, FROM_FP, FROM_MEMORY, ORIGIN_LIMIT = 64 };
#define RANGE_BITS 32

struct traced {
    uint64_t origin;
    int32_t offset;
};

static __typeof__(&unw_init_local) init_cursor;
static __typeof__(&unw_step) step_cursor;
static __typeof__(&unw_get_reg) get_register;
static unw_addr_space_t space;
static unw_accessors_t *accessors;

static struct unwind_question {
    const struct module *module;
    uintptr_t pc;
    uint64_t first_range; /* well away from the module */
    uint64_t origins;
    uintptr_t read_at[ORIGIN_LIMIT];
} question;

static uintptr_t make_up(uint64_t origin)
{
    return ((question.first_range + origin) << RANGE_BITS) - INT32_MIN;
}

static struct traced trace_back(uintptr_t value)
{
    uint64_t origin = (value >> RANGE_BITS) - question.first_range;
    return origin < question.origins ? (struct traced){origin, (int32_t)(value - make_up(origin))}
                                     : (struct traced){FROM_NOWHERE, 0};
}

/* The address from which the value was read. */
static struct traced trace_read(struct traced value)
{
    return trace_back(value.origin >= FROM_MEMORY && !value.offset ? question.read_at[value.origin]
                                                                   : 0);
}

static int read_memory(unw_addr_space_t unused, unw_word_t address, unw_word_t *value, int writes,
                       void *argument)
{
    if (trace_back(address).origin && question.origins < ORIGIN_LIMIT) {
        question.read_at[question.origins] = address;
        *value = make_up(question.origins++);
        return 0;
    }
    /* Words are read whole, so one may straddle the end of a segment, though not of a page. */
    if (address % SMALLEST_PAGE > SMALLEST_PAGE - sizeof(*value) ||
        (!module_has_segment(question.module, PT_LOAD, PF_R, address, UINTPTR_MAX) &&
         !module_has_segment(question.module, PT_LOAD, PF_R, address + 7, UINTPTR_MAX)))
        return -UNW_EINVAL;
    memcpy(value, (const void *)address, sizeof(*value));
    return 0;
}

static int read_register(unw_addr_space_t unused, unw_regnum_t number, unw_word_t *value,
                         int writes, void *argument)
{
    *value = number == PROGRAM_COUNTER ? question.pc
                                       : make_up(number == UNW_REG_SP      ? FROM_SP
                                                 : number == FRAME_POINTER ? FROM_FP
                                                                           : FROM_NOWHERE);
    return 0;
}

/* The real one would list libunwind's namespace, and take the loader's lock. */
static int offer_module(int (*visit)(struct dl_phdr_info *info, size_t size, void *argument),
                        void *argument)
{
    const struct module *module = question.module;
    struct dl_phdr_info info = {.dlpi_addr = module->symbols.base,
                                .dlpi_name = module->path,
                                .dlpi_phdr = module->segments,
                                .dlpi_phnum = (uint16_t)module->segment_count};
    return visit(&info, sizeof(info), argument);
}

static int succeed(void)
{
    return 0;
}

static int fail(void)
{
    return -1;
}

/*
 * The pipe, with which it tests addresses, would hold two of the host's descriptor numbers. Its
 * locks could be inherited taken, and on the slow path it needs neither them nor a signal mask.
 */
static const struct replacement replacements[] = {
    {"dl_iterate_phdr", (void (*)(void))offer_module},
    {"pipe2", (void (*)(void))fail},
    {"open", (void (*)(void))fail},
    {"pthread_mutex_lock", (void (*)(void))succeed},
    {"pthread_mutex_unlock", (void (*)(void))succeed},
    {"sigprocmask", (void (*)(void))succeed},
    {NULL, NULL},
};

static const char *prepare(void *library)
{
    struct link_map *map = NULL;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return dlerror();
    __typeof__(&unw_get_accessors) get_accessors = FIND(library, unw_get_accessors);
    __typeof__(&unw_set_caching_policy) set_caching = FIND(library, unw_set_caching_policy);
    unw_addr_space_t *local_space = FIND(library, unw_local_addr_space);
    init_cursor = FIND(library, unw_init_local);
    step_cursor = FIND(library, unw_step);
    get_register = FIND(library, unw_get_reg);
    if (!get_accessors || !set_caching || !local_space || !init_cursor || !step_cursor ||
        !get_register)
        return LIBRARY " lacks a function";

    struct module module = {0};
    module_from_link_map(&module, map);
    if (!slots_replace(&module, replacements))
        return "the import slots of " LIBRARY " cannot be written";
    space = *local_space;
    accessors = get_accessors(space);
    accessors->access_mem = read_memory;
    accessors->access_reg = read_register;
    set_caching(space, UNW_CACHE_NONE);
    return NULL;
}

/* libc may not have started, and the loader's malloc() may be one that reads the environment. */
const char *unwinder_open(char *const *environment)
{
    char **before = environ;
    environ = before ? before : (char **)(uintptr_t)environment;
    const char *why = prepare(dlmopen(LM_ID_NEWLM, LIBRARY, RTLD_NOW));
    environ = before;
    return why;
}

static struct traced caller_register(unw_cursor_t *cursor, unw_regnum_t number)
{
    unw_word_t value = 0;
    return trace_back(get_register(cursor, number, &value) == 0 ? value : 0);
}

/* A signal's frame fits neither form, so a handler's stack ends there. */
static struct unwind_step step_from(struct traced sp, struct traced pc, struct traced fp)
{
    bool is_aligned = sp.origin >= FROM_MEMORY;
    struct traced base = is_aligned ? trace_read(sp) : sp;
    struct traced pc_at = trace_read(pc);
    struct traced fp_at = trace_read(fp);
    bool saves_fp = fp.origin != FROM_FP || fp.offset;
    if ((base.origin != FROM_SP && base.origin != FROM_FP) || pc_at.origin != sp.origin ||
        (saves_fp && fp_at.origin != (is_aligned ? FROM_FP : sp.origin)))
        return (struct unwind_step){0};
    return (struct unwind_step){.sp_offset = base.offset,
                                .pc_offset = pc_at.offset - sp.offset,
                                .fp_offset = (saves_fp ? fp_at : pc_at).offset - sp.offset,
                                .form = is_aligned ? STEP_ALIGNED : STEP_USUAL,
                                .is_from_fp = base.origin == FROM_FP,
                                .saves_fp = saves_fp};
}

struct unwind_step unwinder_step(const struct module *module, uintptr_t pc)
{
    question = (struct unwind_question){.module = module,
                                        .pc = pc,
                                        .first_range = module->start >> 45 ? 1 << 12 : 1 << 14,
                                        .origins = FROM_MEMORY};
    unw_context_t context = {0};
    unw_cursor_t cursor;
    unw_proc_info_t procedure;
    /* Where there is no unwind information, libunwind would guess. */
    if (accessors->find_proc_info(space, pc - 1, &procedure, 0, NULL) < 0 ||
        init_cursor(&cursor, &context) < 0 || step_cursor(&cursor) <= 0)
        return (struct unwind_step){0};
    return step_from(caller_register(&cursor, UNW_REG_SP), caller_register(&cursor, UNW_REG_IP),
                     caller_register(&cursor, FRAME_POINTER));
}
