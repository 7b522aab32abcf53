/* The user's files are those that are not installed or generated. */
#include "tools/symbols/scripts.h"

#include <fnmatch.h>
#include <unistd.h>

static const char *const installed[] = {
    "*/site-packages/*",   "*/dist-packages/*",    "*/lib/python3.*/*",
    "*/lib64/python3.*/*", "*/lib/python3*.zip/*", NULL,
};

/* What libraries write for themselves while they run. A spawned worker begins in a "<string>". */
static const char *const generated[] = {
    "<string>",
    "<frozen *",
    "<eval_with_key>*",
    "*/torch_compile_cache/*",
    "<pyopencl *",
    "<generated code*",
    "<decorator-gen-*",
    "<attrs *",
    "<__array_function__ *",
    NULL,
};

bool is_among(const char *const *patterns, const char *text)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns;
}

/* Such as bin/torchrun, which a package installs beside the interpreter and which only calls it. */
static bool is_entry_point(const char *file)
{
    const char *name = basename(file);
    OUT_STRING(python, PATH_MAX);
    out_bytes(&python, file, (size_t)(name - file));
    out_text(&python, "python3");
    return !strchr(name, '.') &&
           (fnmatch("*/.local/bin/*", file, 0) == 0 || fnmatch("/usr/local/bin/*", file, 0) == 0 ||
            (fnmatch("*/bin/*", file, 0) == 0 && access(out_string(&python), F_OK) == 0));
}

/* torch.compile names them by a hash, in a folder that may be anywhere. */
static bool is_of_inductor(const char *file)
{
    const char *name = basename(file);
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz234567");
    return *name == 'c' && length == 52 && strcmp(name + length, ".py") == 0;
}

bool script_may_start_worker(const char *file)
{
    const char *end = strstr(file, "/multiprocessing/process.py");
    return end && !end[strlen("/multiprocessing/process.py")];
}

bool script_starts_worker(const char *file, const char *function)
{
    return script_may_start_worker(file) && strstr(function, "_bootstrap");
}

enum owner script_owner(const char *file, const char *function)
{
    return is_among(installed, file) || is_among(generated, file) || is_of_inductor(file) ||
                   (strcmp(function, "<module>") == 0 && is_entry_point(file))
               ? OWNER_LIBRARY
               : OWNER_USER;
}
