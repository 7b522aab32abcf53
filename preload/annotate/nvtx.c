/*
 * acceltap as an NVTX tool. Each copy of NVTX in the process opens the library that getenv.c names,
 * and lets it fill in function pointers. Domains and registered strings are labels.
 */
#include <string.h>

#include "hooks/nvtx/abi.h"
#include "preload/annotate/annotations.h"
#include "preload/annotate/getenv.h"

/* A handle may come from a copy of NVTX that found another tool. */
static label from_handle(const void *handle)
{
    return handle && names_hold(handle) ? handle : NULL;
}

static label stack_of(const void *domain)
{
    return from_handle(domain) ? domain : DOMAIN_OF_NVTX;
}

static NEVER_INLINE label from_wide(const wchar_t *wide)
{
    char text[NAME_MAX_LENGTH + 4];
    size_t length = 0;
    for (; wide && *wide && length < NAME_MAX_LENGTH; wide++) {
        uint32_t code = (uint32_t)*wide;
        if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            code = 0xfffd;
        unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        text[length++] = (char)((more ? 0xff80U >> more : 0) | code >> 6 * more);
        while (more--)
            text[length++] = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    text[length] = '\0';
    return annotation_label(text);
}

static label from_event(const struct nvtx_event *event)
{
    int32_t type = event ? event->message_type : 0;
    if (type == NVTX_MESSAGE_IS_REGISTERED)
        return from_handle(event->message);
    if (type == NVTX_MESSAGE_IS_WIDE)
        return from_wide(event->message);
    return annotation_label(type == NVTX_MESSAGE_IS_TEXT ? event->message : NULL);
}

static void domain_mark(const void *domain, const struct nvtx_event *event)
{
    annotator.mark(from_event(event), from_handle(domain));
}

static uint64_t domain_start(const void *domain, const struct nvtx_event *event)
{
    return annotator.begin(from_event(event), from_handle(domain));
}

static void domain_end(const void *domain, uint64_t number)
{
    annotator.end(number);
}

static int domain_push(const void *domain, const struct nvtx_event *event)
{
    return annotation_push(from_event(event), stack_of(domain));
}

static int domain_pop(const void *domain)
{
    return annotation_pop(stack_of(domain));
}

/*
 * XLA and TensorFlow give their operators' names either to this domain, if a tool creates it, or to
 * their own profiler. They are ours only if the user has named the tool.
 */
static label create_domain(const char *name)
{
    bool is_of_xla = name && strcmp(name, "TSL") == 0;
    return is_of_xla && !getenv_has_named_tool ? NULL : annotation_label(name);
}

static label register_text(const void *domain, const char *text)
{
    return annotation_label(text);
}

static label register_wide(const void *domain, const wchar_t *wide)
{
    return from_wide(wide);
}

static void mark(const struct nvtx_event *event)
{
    domain_mark(NULL, event);
}

static void mark_text(const char *text)
{
    annotator.mark(annotation_label(text), NULL);
}

static void mark_wide(const wchar_t *wide)
{
    annotator.mark(from_wide(wide), NULL);
}

static uint64_t start(const struct nvtx_event *event)
{
    return domain_start(NULL, event);
}

static uint64_t start_text(const char *text)
{
    return annotator.begin(annotation_label(text), NULL);
}

static uint64_t start_wide(const wchar_t *wide)
{
    return annotator.begin(from_wide(wide), NULL);
}

static void end(uint64_t number)
{
    annotator.end(number);
}

static int push(const struct nvtx_event *event)
{
    return domain_push(NULL, event);
}

static int push_text(const char *text)
{
    return annotation_push_text(text, DOMAIN_OF_NVTX);
}

static int push_wide(const wchar_t *wide)
{
    return annotation_push(from_wide(wide), DOMAIN_OF_NVTX);
}

static int pop(void)
{
    return annotation_pop(DOMAIN_OF_NVTX);
}

/* Payloads are not read, so these have no names. But a range may begin one way and end another. */
static void payload_mark(const void *domain)
{
    domain_mark(domain, NULL);
}

static int payload_push(const void *domain)
{
    return domain_push(domain, NULL);
}

static uint64_t payload_start(const void *domain)
{
    return domain_start(domain, NULL);
}

#define AT(number, function) [NVTX_##number] = (nvtx_function)(function)

static const nvtx_function core[] = {
    AT(MARK, mark),
    AT(MARK_TEXT, mark_text),
    AT(MARK_WIDE, mark_wide),
    AT(START, start),
    AT(START_TEXT, start_text),
    AT(START_WIDE, start_wide),
    AT(PUSH, push),
    AT(PUSH_TEXT, push_text),
    AT(PUSH_WIDE, push_wide),
    AT(END, end),
    AT(POP, pop),
};

static const nvtx_function domains[] = {
    AT(DOMAIN_MARK, domain_mark),
    AT(DOMAIN_START, domain_start),
    AT(DOMAIN_END, domain_end),
    AT(DOMAIN_PUSH, domain_push),
    AT(DOMAIN_POP, domain_pop),
    AT(DOMAIN_REGISTER_TEXT, register_text),
    AT(DOMAIN_REGISTER_WIDE, register_wide),
    AT(DOMAIN_CREATE_TEXT, create_domain),
    AT(DOMAIN_CREATE_WIDE, from_wide),
};

static const nvtx_function payloads[] = {
    AT(PAYLOAD_MARK, payload_mark),   AT(PAYLOAD_PUSH, payload_push), AT(PAYLOAD_POP, domain_pop),
    AT(PAYLOAD_START, payload_start), AT(PAYLOAD_END, domain_end),
};

static void fill(const struct nvtx_callbacks *callbacks, int module, const nvtx_function *ours,
                 size_t our_count)
{
    nvtx_function **table = NULL;
    unsigned count = 0;
    if (!callbacks->table_of(module, &table, &count))
        return;
    for (size_t i = 0; i < LESSER(count, our_count); i++)
        if (ours[i] && table[i])
            *table[i] = ours[i];
}

EXPORT int nvtx_attach(const void *(*table_of)(uint32_t id)) __asm__("InitializeInjectionNvtx2");
EXPORT int
nvtx_extend(struct nvtx_extension *extension) __asm__("InitializeInjectionNvtxExtension");

int nvtx_attach(const void *(*table_of)(uint32_t id))
{
    const struct nvtx_callbacks *callbacks = table_of(NVTX_TABLE_OF_CALLBACKS);
    if (!callbacks || annotation_is_off())
        return 0;
    fill(callbacks, NVTX_MODULE_CORE, core, COUNT_OF(core));
    fill(callbacks, NVTX_MODULE_DOMAINS, domains, COUNT_OF(domains));
    return 1;
}

int nvtx_extend(struct nvtx_extension *extension)
{
    if (extension->module != NVTX_EXTENSION_PAYLOADS || !extension->segment_count ||
        extension->compatibility >> 8 != NVTX_PAYLOADS_GENERATION || annotation_is_off())
        return 0;
    for (size_t i = 0; i < LESSER(extension->segments->count, COUNT_OF(payloads)); i++)
        if (payloads[i])
            extension->segments->slots[i] = payloads[i];
    return 1;
}
