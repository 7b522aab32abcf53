/* Hands ROCTx's calls to the annotator. The program gets the real library's results. */
#include "hooks/roctx/decoders.h"

#include "hooks/annotator.h"

/* Sets the library's numbers for ranges apart from the annotator's own. */
#define FOREIGN ((uint64_t)1 << 63)

static const char *const libraries[] = {"libroctx64[-.]*", "librocprofiler-sdk-roctx[-.]*", NULL};

const struct runtime roctx_runtime = {
    .api = "roctx",
    .libraries = libraries,
    .landmarks = {"roctxRangePushA", "roctxRangePop", "roctxMarkA"}};

static label message(const struct invocation *invocation)
{
    return invocation->linker->annotator->label_of(argument_pointer(invocation, 1));
}

DECODER(roctx_hide)
{
    call_flag(invocation->call, FLAG_HIDDEN);
}

DECODER(roctx_marked)
{
    invocation->linker->annotator->mark(message(invocation), NULL);
}

DECODER(roctx_pushed)
{
    invocation->linker->annotator->push(message(invocation), DOMAIN_OF_ROCTX);
}

DECODER(roctx_popped)
{
    invocation->linker->annotator->pop(DOMAIN_OF_ROCTX);
}

DECODER(roctx_started)
{
    invocation->linker->annotator->begin_as(FOREIGN | invocation->result[0], message(invocation),
                                            NULL);
}

DECODER(roctx_stopped)
{
    invocation->linker->annotator->end(FOREIGN | argument(invocation, 1));
}

/* The argument may name one thread, but recording is switched for the whole process. */
DECODER(roctx_paused)
{
    invocation->linker->annotator->turn_for_runtime(false);
}

DECODER(roctx_resumed)
{
    invocation->linker->annotator->turn_for_runtime(true);
}
