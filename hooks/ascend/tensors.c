/* Reads aclTensorDesc, which is opaque, through the library that makes them. */
#include "hooks/ascend/decoders.h"
#include "hooks/digits.h"
#include "hooks/operator.h"

#define RANK_LIMIT 128

enum { QUERY_TYPE, QUERY_FORMAT, QUERY_RANK, QUERY_SIZE, QUERY_COUNT };

static const char *const query_names[QUERY_COUNT] = {
    "aclGetTensorDescType", "aclGetTensorDescFormat", "aclGetTensorDescNumDims",
    "aclGetTensorDescDimV2"};

/* aclDataType */
static const char *const types[] = {
    [0] = "float32",      [1] = "float16",        [2] = "int8",         [3] = "int32",
    [4] = "uint8",        [6] = "int16",          [7] = "uint16",       [8] = "uint32",
    [9] = "int64",        [10] = "uint64",        [11] = "float64",     [12] = "bool",
    [13] = "string",      [16] = "complex64",     [17] = "complex128",  [27] = "bfloat16",
    [29] = "int4",        [30] = "uint1",         [33] = "complex32",   [34] = "hifloat8",
    [35] = "float8_e5m2", [36] = "float8_e4m3fn", [37] = "float8_e8m0", [38] = "float6_e3m2",
    [39] = "float6_e2m3", [40] = "float4_e2m1",   [41] = "float4_e1m2"};

/* aclFormat */
static const char *const formats[] = {
    [0] = "NCHW",        [1] = "NHWC",         [2] = "ND",        [3] = "NC1HWC0",
    [4] = "FRACTAL_Z",   [12] = "NC1HWC0_C04", [16] = "HWCN",     [27] = "NDHWC",
    [29] = "FRACTAL_NZ", [30] = "NCDHW",       [32] = "NDC1HWC0", [33] = "FRACTAL_Z_3D",
    [35] = "NC",         [47] = "NCL"};

static _Atomic uintptr_t maker; /* the aclCreateTensorDesc that `queries` go with */
static _Atomic uintptr_t queries[QUERY_COUNT];

/* aclopCompileAndExecute lies in a library of its own, which has none of the queries. */
DECODER(ascend_tensor_created)
{
    if (LIKELY(maker == invocation->real))
        return;
    for (size_t i = 0; i < QUERY_COUNT; i++)
        queries[i] = invocation->linker->sibling(invocation->real, query_names[i]);
    maker = invocation->real;
}

/* A value that is newer than our lists is given as its number, and "undefined" as nothing. */
static const char *word_for(uintptr_t query, const void *tensor, const char *const *words,
                            size_t count, char number[static 12])
{
    int32_t value = query ? ((int32_t(*)(const void *))query)(tensor) : -1;
    if (value < 0)
        return NULL;
    if ((size_t)value < count && words[value])
        return words[value];
    digits_put(number, (uint64_t)value, 10, 1);
    return number;
}

static void describe(struct operator_text *text, bool is_output, const void *tensor)
{
    size_t (*rank_of)(const void *) = (size_t(*)(const void *))queries[QUERY_RANK];
    int (*size_of)(const void *, size_t, int64_t *) =
        (int (*)(const void *, size_t, int64_t *))queries[QUERY_SIZE];
    int64_t shape[RANK_LIMIT];
    size_t rank = rank_of && size_of ? rank_of(tensor) : SIZE_MAX;
    bool has_shape = rank <= RANK_LIMIT;
    for (size_t i = 0; has_shape && i < rank; i++)
        if (size_of(tensor, i, &shape[i]) != 0)
            shape[i] = -1;
    char numbers[2][12];
    operator_text_add(
        text, is_output, word_for(queries[QUERY_TYPE], tensor, types, COUNT_OF(types), numbers[0]),
        word_for(queries[QUERY_FORMAT], tensor, formats, COUNT_OF(formats), numbers[1]),
        has_shape ? shape : NULL, has_shape ? rank : 1);
}

/* A query on null would leave an error message for the host to find. */
void ascend_describe_tensors(struct operator_text *text, bool is_output, const void *const *tensors,
                             int32_t count)
{
    for (int32_t i = 0; maker && tensors && i < count; i++) {
        if (tensors[i])
            describe(text, is_output, tensors[i]);
        else
            operator_text_add(text, is_output, NULL, NULL, NULL, 0);
    }
}
