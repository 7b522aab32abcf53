/* Tells the user's own code from what stands between it and a runtime. */
#include <unistd.h>

#include "tools/symbols/scripts.h"

/* In the names of the functions that nvcc and clang write for a launch. */
#define STUB "__device_stub_"

static const char *const interpreters[] = {
    "python", "python[0-9]*", "libpython*", "libffi*", "_ctypes.*", "_cffi_backend.*", NULL,
};

static const char *const platforms[] = {
    "libc.so*",   "libc-2*", "ld-*.so*", "libpthread*", "libdl[.-]*",
    "libstdc++*", "libc++*", "libgomp*", "libomp*",     NULL,
};

/* Runtimes and the libraries over them, wherever they are installed. */
static const char *const libraries[] = {
    "libOpenCL*",     "libpocl*",        "libigdrcl*",   "libamdocl*",
    "libnvidia-*",    "libclblast*",     "libclBLAS*",   "libclFFT*",
    "libopencv_*",    "libcuda[.-]*",    "libcudart*",   "libcublas*",
    "libcudnn*",      "libcufft*",       "libcurand*",   "libcusolver*",
    "libcusparse*",   "libcutensor*",    "libnpp*",      "libnvinfer*",
    "libnvjpeg*",     "lib[nrh]ccl*",    "libamdhip*",   "libhsa-*",
    "libhipblas*",    "libhipfft*",      "librocblas*",  "librocfft*",
    "libMIOpen*",     "libze_*",         "libsycl*",     "libur_*",
    "libigfxcmrt*",   "libascendcl*",    "libtorch*",    "libc10*",
    "libtensorflow*", "libonnxruntime*", "libopenblas*", "libmkl_*",
    "libmpi.*",       "libggml*",        "libllama*",    "libOpenMM*",
    "lib*opapi*",     "libaclnn_*",      "libnnopbase*", NULL,
};

static const char *const library_folders[] = {
    "/lib/*",     "/lib64/*",     "/usr/lib/*",          "/usr/lib64/*",      "/usr/local/cuda*",
    "/opt/rocm*", "/opt/intel/*", "/usr/local/Ascend/*", "*/site-packages/*", "*/dist-packages/*",
    NULL,
};

/* The last two are the launch stubs that nvcc writes. */
static const char *const headers[] = {
    "/usr/include/*",
    "/usr/local/include/*",
    "/usr/*-linux-gnu/include/*",
    "*/include/c++/*",
    "*/CL/*.h",
    "*/CL/*.hpp",
    "*/opencl.hpp",
    "*/cl2.hpp",
    "*/opencv2/*",
    "*/include/boost/*",
    "*/include/thrust/*",
    "*/include/cub/*",
    "*/include/hip/*",
    "*/include/sycl/*",
    "*/include/ATen/*",
    "*/include/c10/*",
    "*/cuda_runtime.h",
    "*/include/crt/*",
    "*/tmpxft_*",
    "*.cudafe1.stub.c",
    NULL,
};

/* For code that was compiled or linked into the program without lines. */
static const char *const wrappers[] = {
    "cl::*", "cv::*",  "std::*",     "boost::*", "thrust::*",          "cub::*", "sycl::*",
    "at::*", "c10::*", "cuda[A-Z]*", "__cuda*",  "libcudart_static_*", "_start", NULL,
};

/* They run whatever they are handed, so the function beneath them says more. */
static const char *const dispatchers[] = {
    "pybind11::*",
    "nanobind::*",
    "std::*",
    "absl::*",
    "Eigen::*",
    "tsl::*",
    "xla::WorkerThread::*",
    "torch::autograd::*Engine::*",
    "torch::autograd::Node::*",
    "torch::autograd::call_function*",
    "_start",
    NULL,
};

/* An environment can lie anywhere. */
static bool is_in_conda(const char *module)
{
    for (const char *lib = module; (lib = strstr(lib, "/lib/")); lib++) {
        OUT_STRING(path, PATH_MAX);
        out_bytes(&path, module, (size_t)(lib - module));
        out_text(&path, "/conda-meta");
        if (access(out_string(&path), F_OK) == 0)
            return true;
    }
    return false;
}

bool source_is_interpreter(const struct source *source)
{
    return !source->is_script && is_among(interpreters, basename(source->module));
}

const char *stack_library(const struct trace *trace, uint64_t stack)
{
    static const char *const runtimes[] = {
        "libcuda[.-]*", "libcudart*", "libOpenCL*", "libamdhip*", "libze_*", "libascendcl*", NULL};
    uint64_t frames[STACK_DEPTH];
    size_t count = stack_read(trace, stack, frames);
    for (size_t i = 0; i < count; i++) {
        const char *module = module_of(trace, frames[i]);
        if (module_frame_kind(module) == FRAME_NATIVE &&
            !is_among(runtimes, basename(module_path(module))))
            return basename(module_path(module));
    }
    return "";
}

enum owner source_owner(const struct source *source)
{
    if (source->is_script)
        return script_owner(source->file, source->function);
    if (is_among(platforms, basename(source->module)) || source_is_interpreter(source))
        return OWNER_PLATFORM;
    if (!*source->module || is_among(library_folders, source->module) ||
        is_among(libraries, basename(source->module)))
        return OWNER_LIBRARY;
    if (strstr(source->function, STUB))
        return OWNER_LIBRARY;
    bool is_compiled_in =
        *source->file ? is_among(headers, source->file) || is_among(library_folders, source->file)
                      : is_among(wrappers, source->function) || is_in_conda(source->module);
    return is_compiled_in ? OWNER_LIBRARY : OWNER_USER;
}

/* A bare address says little, so the library function that it called is named with it. */
static struct source with_callee(const struct source *innermost, const struct source *caller)
{
    struct source source = *caller;
    const struct source *callee = caller;
    while (callee > innermost && !callee->is_named)
        callee--;
    if (callee == caller || !callee->is_named || callee->owner == OWNER_PLATFORM)
        return source;
    OUT_STRING(label, NAME_MAX_LENGTH);
    out_format(&label, "%s (%s)", callee->function, caller->function);
    source.label = text_keep(out_string(&label));
    return source;
}

/*
 * nvcc's stub is called by a function that has the kernel's name and line, unless that was
 * optimised away. The stub's own name holds the kernel's symbol.
 */
static bool is_kernel_of(const struct source *source, const char *stub)
{
    const char *end = source->function + strcspn(source->function, "<");
    const char *colon = memrchr(source->function, ':', (size_t)(end - source->function));
    const char *name = colon ? colon + 1 : source->function;
    OUT_STRING(mangled, NAME_MAX_LENGTH);
    out_format(&mangled, "%zu", (size_t)(end - name));
    out_bytes(&mangled, name, (size_t)(end - name));
    return strstr(stub, out_string(&mangled));
}

struct source sources_caller(struct sources *sources, uint64_t stack)
{
    const struct vector *all = sources_of_stack(sources, stack);
    const struct source *best = NULL;
    const char *stub = NULL;
    VECTOR_EACH (const struct source, source, *all) {
        stub = stub ? stub : strstr(source->function, STUB "_Z");
        if (source->is_script && script_starts_worker(source->file, source->function))
            break;
        if (source->owner != OWNER_USER)
            continue;
        bool is_kernel = stub && is_kernel_of(source, stub);
        stub = "";
        if (is_kernel)
            continue;
        if (source->line)
            return *source;
        best = best ? best : source;
    }
    VECTOR_EACH (const struct source, source, *all)
        if (source->is_script)
            return *source;
    if (best)
        return with_callee(VECTOR_ITEMS(*all, const struct source), best);
    /* As under an interpreter: the way into the libraries says the most. */
    VECTOR_EACH (const struct source, source, *all) {
        if (best && source_is_interpreter(source))
            break;
        if (!best || (source->is_named && source->owner != OWNER_PLATFORM &&
                      !is_among(dispatchers, source->function)))
            best = source;
    }
    return best ? *best : (struct source){0};
}
