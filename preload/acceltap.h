/*
 * Lets a program tell acceltap what it is doing, and when to record.
 *
 * For C89 and later and for C++, with nothing to link. Without libacceltap.so in LD_PRELOAD every
 * call does nothing. Any thread may call these, and errno stays as it was. Texts are copied, up to
 * 4096 bytes; null counts as empty.
 */
#ifndef ACCELTAP_H
#define ACCELTAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct acceltap_tensor {
    const char *dtype;    /* such as "float16" */
    const char *format;   /* such as "NCHW" */
    const int64_t *shape; /* `rank` sizes; -1 for one that is not known */
    size_t rank;          /* 0 for a scalar */
};

/* Not for programs. It never changes: later calls get another table, which old libraries lack. */
struct acceltap_calls_1 {
    void (*start)(void);
    void (*stop)(void);
    void (*range_push)(const char *);
    void (*range_pop)(void);
    void (*mark)(const char *);
    void (*step)(void);
    void (*model_load_begin)(const char *);
    void (*model_execute_begin)(const char *);
    void (*model_end)(void);
    void (*model_subscribe)(const char *);
    void (*model_unsubscribe)(const char *);
    void (*operator_begin)(const char *, const char *, const struct acceltap_tensor *, size_t,
                           const struct acceltap_tensor *, size_t);
    void (*operator_end)(void);
};

/*
 * A weak reference through the global offset table. Written in C, it would be fixed at null when a
 * program is linked without -pie; and dlsym() needs -ldl before glibc 2.34.
 */
#if defined(__GNUC__) && defined(__linux__) && defined(__LP64__) && !defined(__CUDA_ARCH__) &&     \
    !defined(__HIP_DEVICE_COMPILE__) && !defined(__SYCL_DEVICE_ONLY__)
#if defined(__x86_64__)
#define ACCELTAP_FIND_                                                                             \
    "{movq acceltap_table_1@GOTPCREL(%%rip), %0|mov %0, QWORD PTR "                                \
    "[rip+acceltap_table_1@GOTPCREL]}"
#elif defined(__aarch64__)
#define ACCELTAP_FIND_ "adrp %0, :got:acceltap_table_1\n\tldr %0, [%0, :got_lo12:acceltap_table_1]"
#endif
#endif

#ifdef ACCELTAP_FIND_
#define ACCELTAP_CALL_(call)                                                                       \
    const struct acceltap_calls_1 *acceltap_calls_;                                                \
    __asm__(".weak acceltap_table_1\n\t" ACCELTAP_FIND_ : "=r"(acceltap_calls_));                  \
    if (acceltap_calls_)                                                                           \
    acceltap_calls_->call
#else
#define ACCELTAP_CALL_(call)                                                                       \
    static const struct acceltap_calls_1 *acceltap_calls_;                                         \
    if (acceltap_calls_)                                                                           \
    acceltap_calls_->call
#endif

#ifdef __GNUC__
#define ACCELTAP_INLINE_ static __inline__ __attribute__((__unused__))
#else
#define ACCELTAP_INLINE_ static inline
#endif

/* The library exports functions of these names for other languages, and so cannot have these. */
#ifndef ACCELTAP_TYPES_ONLY

/* Starts recording what the options select. Use it with ACCELTAP_START=paused. */
ACCELTAP_INLINE_ void acceltap_start(void)
{
    ACCELTAP_CALL_(start)();
}

ACCELTAP_INLINE_ void acceltap_stop(void)
{
    ACCELTAP_CALL_(stop)();
}

/* Opens a range on this thread. Ranges nest. */
ACCELTAP_INLINE_ void acceltap_range_push(const char *name)
{
    ACCELTAP_CALL_(range_push)(name);
}

ACCELTAP_INLINE_ void acceltap_range_pop(void)
{
    ACCELTAP_CALL_(range_pop)();
}

/* Names an instant. */
ACCELTAP_INLINE_ void acceltap_mark(const char *name)
{
    ACCELTAP_CALL_(mark)(name);
}

/* Begins the next step, which ends the one before. */
ACCELTAP_INLINE_ void acceltap_step(void)
{
    ACCELTAP_CALL_(step)();
}

/* Until acceltap_model_end(), this thread's calls are the loading of this model. */
ACCELTAP_INLINE_ void acceltap_model_load_begin(const char *name)
{
    ACCELTAP_CALL_(model_load_begin)(name);
}

/* Until acceltap_model_end(), this thread's calls are one execution of this model. */
ACCELTAP_INLINE_ void acceltap_model_execute_begin(const char *name)
{
    ACCELTAP_CALL_(model_execute_begin)(name);
}

ACCELTAP_INLINE_ void acceltap_model_end(void)
{
    ACCELTAP_CALL_(model_end)();
}

/* Records the models that a name or glob matches, until each subscription has been ended. */
ACCELTAP_INLINE_ void acceltap_model_subscribe(const char *pattern)
{
    ACCELTAP_CALL_(model_subscribe)(pattern);
}

ACCELTAP_INLINE_ void acceltap_model_unsubscribe(const char *pattern)
{
    ACCELTAP_CALL_(model_unsubscribe)(pattern);
}

/* Until acceltap_operator_end(), this thread runs an operator, such as "conv1" of type "Conv2D". */
ACCELTAP_INLINE_ void acceltap_operator_begin(const char *name, const char *type,
                                              const struct acceltap_tensor *inputs,
                                              size_t input_count,
                                              const struct acceltap_tensor *outputs,
                                              size_t output_count)
{
    ACCELTAP_CALL_(operator_begin)(name, type, inputs, input_count, outputs, output_count);
}

ACCELTAP_INLINE_ void acceltap_operator_end(void)
{
    ACCELTAP_CALL_(operator_end)();
}

#endif

#ifdef __cplusplus
}
#endif

#endif
