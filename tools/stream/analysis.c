/* Shares the parts out among the cores, and merges what comes of them. */
#include "tools/stream/analysis.h"

#include <stdlib.h>

#include "tools/base/progress.h"
#include "tools/base/thread.h"
#include "tools/ranks/ranks.h"
#include "tools/stream/loop.h"
#include "tools/stream/pipeline.h"

/* Fewer rows than this are read before a thread would have started. */
#define ROWS_FOR_A_THREAD 10000

/* More than this would only wait for the slowest stage. */
#define THREADS_FOR_A_PART 4

void analysis_open(struct analysis *analysis, const struct inputs *inputs)
{
    *analysis = (struct analysis){.inputs = inputs, .is_job = ranks_are_several(inputs)};
    recorded_open(&analysis->recorded, inputs);
}

void analysis_want(struct analysis *analysis, const struct analyzer *analyzer, const void *options)
{
    struct wanted_analyzer *wanted = analysis->wanted;
    while (wanted->analyzer && wanted->analyzer != analyzer)
        wanted++;
    if (!wanted->analyzer) {
        must(++analysis->count < ANALYZER_LIMIT ? 0 : -EOVERFLOW);
        wanted->analyzer = analyzer;
        wanted->result = must_have(calloc(1, analyzer->result_size + 1));
    }
    wanted->options = wanted->options ? wanted->options : options;
}

void *analysis_result(const struct analysis *analysis, const struct analyzer *analyzer)
{
    for (size_t i = 0; i < analysis->count; i++)
        if (analysis->wanted[i].analyzer == analyzer)
            return analysis->wanted[i].result;
    return NULL;
}

struct analysis_pass {
    const struct analysis *analysis;
    struct part *parts;
    size_t count;
    uint64_t rows;
    size_t cores;
    _Atomic size_t taken;
    struct turn merging;
    _Atomic int error;
};

struct loop_search {
    struct part *part;
    const char *mark;
    _Atomic size_t taken;
};

static void *find_loops(void *shared)
{
    struct loop_search *search = shared;
    for (size_t i; (i = search->taken++) < search->part->traces.count;)
        if (!search->part->processes[i].trace->is_narrowed)
            steady_state_find(&search->part->processes[i], search->mark);
    return NULL;
}

static void analyse_part(struct analysis_pass *pass, size_t number)
{
    const struct analysis *analysis = pass->analysis;
    struct part *part = &pass->parts[number];
    part_open(part, analysis->is_job);
    unsigned needs = 0;
    for (size_t i = 0; i < analysis->count; i++)
        needs |= analysis->wanted[i].analyzer->needs;
    size_t threads = (pass->cores * part->rows + pass->rows / 2) / GREATER(pass->rows, 1);
    if (needs & NEEDS_LOOP)
        threads_run(LESSER(threads, part->traces.count), find_loops,
                    &(struct loop_search){part, analysis->inputs->step_mark, 0});
    struct task tasks[ANALYZER_LIMIT];
    for (size_t i = 0; i < analysis->count; i++) {
        const struct wanted_analyzer *wanted = &analysis->wanted[i];
        tasks[i] = (struct task){analysis, part, wanted->options,
                                 must_have(calloc(1, wanted->analyzer->state_size))};
        if (wanted->analyzer->start)
            wanted->analyzer->start(&tasks[i]);
    }
    int error =
        pass->error ? 0 : pipeline_run(analysis, part, tasks, LESSER(threads, THREADS_FOR_A_PART));

    turn_await(&pass->merging, number);
    pass->error = pass->error ? pass->error : error;
    for (size_t i = 0; i < analysis->count; i++) {
        if (analysis->wanted[i].analyzer->merge)
            analysis->wanted[i].analyzer->merge(&tasks[i], analysis->wanted[i].result);
        free(tasks[i].state);
    }
    turn_pass(&pass->merging);
    part_close(part);
}

static void *analyse_parts(void *shared)
{
    struct analysis_pass *pass = shared;
    for (size_t number; (number = pass->taken++) < pass->count;) {
        if (pass->count > 1 && !pass->analysis->is_quiet)
            progress_show("reading traces", number, pass->count);
        analyse_part(pass, number);
    }
    return NULL;
}

static int run_pass(const struct analysis *analysis)
{
    if (!analysis->count)
        return 0;
    enum grouping grouping = GROUP_NONE;
    for (size_t i = 0; i < analysis->count; i++)
        grouping = GREATER(grouping, analysis->wanted[i].analyzer->grouping);
    struct vector parts = parts_divide(analysis->inputs, grouping);
    struct analysis_pass pass = {analysis, VECTOR_ITEMS(parts, struct part),
                                 VECTOR_COUNT(parts, struct part), .merging = TURN_INITIALIZER};
    VECTOR_EACH (struct part, part, parts)
        pass.rows += part->rows;
    pass.cores = LESSER(threads_useful(), 1 + pass.rows / ROWS_FOR_A_THREAD);
    if (pass.count == 1 && !analysis->is_quiet)
        pass.parts->traces.progress = progress_show;
    threads_run(LESSER(pass.cores, pass.count), analyse_parts, &pass);
    if (!analysis->is_quiet)
        progress_show(NULL, 0, 0);
    parts_free(&parts);
    for (size_t i = 0; i < analysis->count; i++)
        if (analysis->wanted[i].analyzer->finish)
            analysis->wanted[i].analyzer->finish(analysis, analysis->wanted[i].result);
    return pass.error;
}

int analysis_run(struct analysis *analysis)
{
    if (!analysis->inputs->whole)
        return run_pass(analysis);
    struct analysis passes[2] = {*analysis};
    analysis_open(&passes[true], analysis->inputs->whole);
    passes[true].window = analysis->inputs;
    passes[true].is_quiet = analysis->is_quiet;
    passes[false].count = 0;
    for (size_t i = 0; i < analysis->count; i++) {
        struct analysis *pass =
            &passes[(analysis->wanted[i].analyzer->needs & NEEDS_WHOLE_TRACES) != 0];
        pass->wanted[pass->count++] = analysis->wanted[i];
    }
    int error = run_pass(&passes[false]);
    error = error ? error : run_pass(&passes[true]);
    recorded_free(&passes[true].recorded);
    return error;
}

void analysis_close(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->count; i++) {
        if (analysis->wanted[i].analyzer->release)
            analysis->wanted[i].analyzer->release(analysis->wanted[i].result);
        free(analysis->wanted[i].result);
    }
    recorded_free(&analysis->recorded);
}

int analysis_run_alone(const struct inputs *inputs, const struct analyzer *analyzer,
                       const void *options, bool is_quiet)
{
    struct analysis analysis;
    analysis_open(&analysis, inputs);
    analysis.is_quiet = is_quiet;
    analysis_want(&analysis, analyzer, options);
    int error = analysis_run(&analysis);
    analysis_close(&analysis);
    return error;
}
