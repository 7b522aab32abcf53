/* The host's vector registers are live until the slow path, so nothing here uses them. */
#include "preload/intercept/service.h"

#include "preload/base/slow_path.h"
#include "preload/intercept/binding.h"

void service_on_slow_path(void *recorder)
{
    binding_catch_up_gently();
    recorder_service(recorder);
    /* Before signals are let in again, so that those held back find the gate open. */
    gate_set(recorder, GATE_OPEN);
}

void service_between_calls(struct recorder *recorder)
{
    slow_path_run(service_on_slow_path, recorder);
}
