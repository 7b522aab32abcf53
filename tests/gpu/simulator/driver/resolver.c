/* Hands out the driver's functions by name and release, and words its errors. */
/* lint: -I$CUDA/include */
#include <stdio.h>
#include <string.h>

#include "tests/gpu/simulator/driver/driver.h"

CUresult cuGetProcAddress(const char *name, void **function, int release, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *result)
{
    if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return CUDA_ERROR_NOT_SUPPORTED;
    *function = NULL;
    for (const struct form *form = forms; form->name; form++)
        if (form->since <= release && strcmp(form->name, name) == 0)
            *function = (void *)form->function;
    if (result)
        *result = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    static _Thread_local char words[40];
    (void)snprintf(words, sizeof(words), "error %d of the simulated GPU", error);
    *text = words;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **text)
{
    return cuGetErrorString(error, text);
}

/* NVIDIA's own CUPTI asks for these, and refuses its client when it gets none. */
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}
