/* Names an operator as XLA does: to NVTX if a tool creates its domain, else to its own profiler. */
/* lint: -isystem $CUDA/include */
#include <stdio.h>

#include <nvtx3/nvToolsExt.h>

int main(void)
{
    nvtxRangePushA("the user's");
    nvtxDomainHandle_t domain = nvtxDomainCreateA("TSL");
    if (domain) {
        nvtxDomainRangePushEx(domain,
                              &(nvtxEventAttributes_t){.messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                       .message.ascii = "fusion.1"});
        nvtxDomainRangePop(domain);
    } else {
        puts("fusion.1");
    }
    nvtxRangePop();
    return 0;
}
