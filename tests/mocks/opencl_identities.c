/*
 * Enough of OpenCL to make a queue on devices that are what the host says: "cpu", a bus id such as
 * "0000:3b:00.0", one by AMD such as "AMD c1:02.3", or else 16 characters, which are the UUID of a
 * device by NVIDIA.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/opencl.h"

#include <CL/cl_ext.h>

char **mock_identities;

cl_int clGetPlatformIDs(cl_uint size, cl_platform_id *platforms, cl_uint *count)
{
    *platforms = NULL;
    *count = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint size,
                      cl_device_id *devices, cl_uint *count)
{
    for (*count = 0; *count < size && mock_identities[*count]; ++*count)
        devices[*count] = (cl_device_id)mock_identities[*count];
    return CL_SUCCESS;
}

static cl_int give(const void *answer, size_t length, size_t size, void *value, size_t *needed)
{
    if (needed)
        *needed = length;
    if (value && size >= length)
        memcpy(value, answer, length);
    return value && size < length ? CL_INVALID_VALUE : CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *needed)
{
    char *identity = (char *)device;
    int has_uuid = strlen(identity) == CL_UUID_SIZE_KHR;
    const char *text = has_uuid ? "NVIDIA Mock" : "Mock";
    cl_device_type type = strcmp(identity, "cpu") == 0 ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
    cl_uint bus[4];
    switch (name) {
    case CL_DEVICE_TYPE:
        return give(&type, sizeof(type), size, value, needed);
    case CL_DEVICE_EXTENSIONS:
        text = has_uuid ? "cl_khr_device_uuid" : strchr(identity, ':') ? "cl_khr_pci_bus_info" : "";
        text = identity[0] == 'A' ? "cl_amd_device_attribute_query" : text;
        /* fall through */
    case CL_DEVICE_NAME:
        return give(text, strlen(text) + 1, size, value, needed);
    case CL_DEVICE_UUID_KHR:
        return give(identity, CL_UUID_SIZE_KHR, size, value, needed);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        for (size_t i = 0; i < 4; i++, identity++)
            bus[i] = (cl_uint)strtoul(identity, &identity, 16);
        return give(bus, sizeof(bus), size, value, needed);
    case CL_DEVICE_TOPOLOGY_AMD: {
        cl_device_topology_amd topology = {.pcie.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD};
        topology.pcie.bus = (cl_char)strtoul(identity + 4, &identity, 16);
        topology.pcie.device = (cl_char)strtoul(identity + 1, &identity, 16);
        topology.pcie.function = (cl_char)strtoul(identity + 1, NULL, 16);
        return give(&topology, sizeof(topology), size, value, needed);
    }
    default:
        return CL_INVALID_VALUE;
    }
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status)
{
    if (status)
        *status = CL_SUCCESS;
    return (cl_command_queue)device;
}
