/*
 * Each thread takes its own batch through all stages, so the batch stays in one core's cache. A
 * stage has one batch at a time, in order. While a thread waits for its turn, it unpacks chunks.
 */
#include "tools/stream/pipeline.h"

#include <stdlib.h>

#include "tools/base/thread.h"
#include "tools/stream/stages.h"

enum { STAGE_READ, STAGE_RESOLVE, STAGE_JOIN, STAGE_FIRST_ANALYZER };

struct pipeline {
    struct batch_source source;
    struct lanes lanes;
    struct nesting nesting;
    struct waits waits;
    struct stalls stalls;
    struct joining joining;
    const struct analysis *analysis;
    const struct task *tasks;
    unsigned needs;
    _Atomic size_t batches;
    _Atomic size_t hungry; /* analyzers that want more */
    bool is_sated[ANALYZER_LIMIT];
    struct turn turns[STAGE_FIRST_ANALYZER + ANALYZER_LIMIT];
};

static bool needs(const struct pipeline *pipeline, unsigned all)
{
    return (pipeline->needs & all) == all;
}

static void run_stage(struct pipeline *pipeline, size_t stage, struct batch *batch,
                      struct chunk_reader *reader)
{
    size_t i = stage - STAGE_FIRST_ANALYZER;
    if (stage == STAGE_READ) {
        source_fill(&pipeline->source, batch, reader, !pipeline->hungry);
    } else if (stage == STAGE_RESOLVE) {
        if (needs(pipeline, NEEDS_SCOPES))
            lanes_resolve(&pipeline->lanes, batch);
        if (needs(pipeline, NEEDS_NESTING))
            nesting_resolve(&pipeline->nesting, batch);
        if (needs(pipeline, NEEDS_WAITS)) {
            waits_resolve(&pipeline->waits, batch);
            stalls_resolve(&pipeline->stalls, batch);
        }
    } else if (stage == STAGE_JOIN) {
        if (needs(pipeline, NEEDS_OUTER_CALLS))
            joining_resolve(&pipeline->joining, batch);
    } else if (!pipeline->is_sated[i]) {
        pipeline->is_sated[i] =
            !pipeline->analysis->wanted[i].analyzer->see(&pipeline->tasks[i], batch);
        pipeline->hungry -= pipeline->is_sated[i];
    }
}

static void *run_batches(void *shared)
{
    struct pipeline *pipeline = shared;
    struct chunk_reader reader = {.fetcher.keeps_file = true};
    struct batch batch = {.operations =
                              must_have(pages_map(BATCH_SIZE * sizeof(struct operation)))};
    while (!batch.is_last) {
        size_t number = pipeline->batches++;
        for (size_t stage = 0; stage < STAGE_FIRST_ANALYZER + pipeline->analysis->count; stage++) {
            struct turn *turn = &pipeline->turns[stage];
            while (turn->number != number && source_read_ahead(&pipeline->source, &reader))
                continue;
            turn_await(turn, number);
            run_stage(pipeline, stage, &batch, &reader);
            turn_pass(turn);
        }
    }
    pages_unmap(batch.operations, BATCH_SIZE * sizeof(struct operation));
    struct vector *vectors[] = {&batch.words, &batch.spans, &batch.events, &batch.outer_calls,
                                &batch.joined};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        vector_free(vectors[i]);
    chunk_reader_free(&reader);
    return NULL;
}

int pipeline_run(const struct analysis *analysis, struct part *part, const struct task *tasks,
                 size_t threads)
{
    struct pipeline pipeline = {.lanes.part = part,
                                .nesting.part = part,
                                .waits.part = part,
                                .stalls.part = part,
                                .analysis = analysis,
                                .tasks = tasks,
                                .hungry = analysis->count};
    for (size_t i = 0; i < analysis->count; i++)
        pipeline.needs |= analysis->wanted[i].analyzer->needs;
    for (size_t i = 0; i < COUNT_OF(pipeline.turns); i++)
        pipeline.turns[i] = (struct turn)TURN_INITIALIZER;
    source_open(&pipeline.source, part, pipeline.needs);
    threads_run(threads, run_batches, &pipeline);
    lanes_free(&pipeline.lanes);
    nesting_free(&pipeline.nesting);
    waits_free(&pipeline.waits);
    stalls_free(&pipeline.stalls);
    joining_free(&pipeline.joining);
    return source_close(&pipeline.source);
}
