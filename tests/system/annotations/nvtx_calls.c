/* Usage: [FOLDER]. Goes there, makes every form of NVTX call, and prints the levels. */
/* lint: -isystem $CUDA/include */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include "preload/acceltap.h"

#define EVENT(type, member, value)                                                                 \
    (&(nvtxEventAttributes_t){.version = NVTX_VERSION,                                             \
                              .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,                               \
                              .messageType = NVTX_MESSAGE_TYPE_##type,                             \
                              .message.member = (value)})
#define TEXT(text) EVENT(ASCII, ascii, text)

static void show(int level)
{
    printf("%d ", level);
}

static void *end_elsewhere(void *range)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

static void plain_forms(void)
{
    nvtxMarkA("mark A");
    nvtxMarkW(L"mark W \u00e9\u20ac\U0001f600\xd800");
    nvtxMarkEx(TEXT("mark Ex"));
    show(nvtxRangePushA("push A"));
    show(nvtxRangePushW(L"push W"));
    show(nvtxRangePushEx(EVENT(UNICODE, unicode, L"push Ex")));
    for (int i = 0; i < 3; i++)
        show(nvtxRangePop());
    nvtxRangeId_t ranges[3];
    ranges[0] = nvtxRangeStartA("start A");
    ranges[1] = nvtxRangeStartW(L"start W");
    ranges[2] = nvtxRangeStartEx(TEXT("start Ex"));
    pthread_t thread;
    pthread_create(&thread, NULL, end_elsewhere, &ranges[0]);
    pthread_join(thread, NULL);
    nvtxRangeEnd(ranges[2]);
    nvtxRangeEnd(ranges[1]);
}

/* Each range ends before the one that was pushed after it. */
static void domains(void)
{
    nvtxDomainHandle_t one = nvtxDomainCreateA("one");
    nvtxDomainHandle_t two = nvtxDomainCreateW(L"two");
    nvtxStringHandle_t text = nvtxDomainRegisterStringA(one, "registered A");
    nvtxStringHandle_t wide = nvtxDomainRegisterStringW(two, L"registered W");
    acceltap_range_push("header");
    show(nvtxDomainRangePushEx(NULL, TEXT("default")));
    show(nvtxDomainRangePushEx(one, EVENT(REGISTERED, registered, text)));
    show(nvtxDomainRangePushEx(two, EVENT(REGISTERED, registered, wide)));
    acceltap_range_pop();
    show(nvtxRangePop());
    show(nvtxDomainRangePop(nvtxDomainCreateA("one")));
    show(nvtxDomainRangePop(one));
    show(nvtxDomainRangePop(two));
    nvtxDomainMarkEx(one, NULL);
    nvtxDomainRangeEnd(two, nvtxDomainRangeStartEx(two, TEXT("start in two")));

    /* NCCL closes its ranges so. */
    show(nvtxDomainRangePushEx(one, TEXT("with payload")));
    show(nvtxRangePopPayload(one, NULL, 0));
    show(nvtxDomainIsEnabled(one));
    nvtxDomainDestroy(one);
}

int main(int count, char **arguments)
{
    if (count > 1 && chdir(arguments[1]) != 0)
        return 1;
    nvtxInitialize(NULL);
    nvtxNameOsThreadA(1, "main");
    plain_forms();
    printf("| ");
    domains();
    printf("| %s\n", dlerror() ? "error" : "no error");
    return 0;
}
