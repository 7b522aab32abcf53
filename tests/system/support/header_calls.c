/* Every call of acceltap.h, in what C89 and C++ have in common. */
#include "preload/acceltap.h"

int main(void)
{
    static const int64_t image[] = {1, 3, 224, 224};
    static const int64_t batch[] = {-1, 1000};
    static const struct acceltap_tensor inputs[] = {{"float16", "NCHW", image, 4},
                                                    {"a\tb", "c\nd", image, 0}};
    static const struct acceltap_tensor output = {"float32", "ND", batch, 2};

    acceltap_mark("before");
    acceltap_start();
    acceltap_model_load_begin("net");
    acceltap_model_end();
    acceltap_step();
    acceltap_range_push("forward");
    acceltap_model_execute_begin("net");
    acceltap_operator_begin("conv1", "Conv2D", inputs, 2, &output, 1);
    acceltap_operator_end();
    acceltap_model_end();
    acceltap_range_pop();
    acceltap_stop();
    acceltap_mark("stopped");
    acceltap_model_subscribe("net");
    acceltap_mark("subscribed");
    acceltap_model_unsubscribe("net");
    acceltap_mark("after");
    return 0;
}
