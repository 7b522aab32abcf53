/* The nearest copy comes first, since the program gets ours if it later asks for one by name. */
#include "preload/loader/cupti_search.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "dump/base/out.h"
#include "preload/base/slow_path.h"
#include "preload/loader/modules.h"
#include "preload/loader/next.h"
#include "preload/options/glob.h"

#define OLDEST 12
#define NEWEST 13

struct search {
    const char *pattern;
    char path[PATH_MAX]; /* of the first loaded library whose soname matches */
};

static void search_locked(struct modules *modules, void *argument)
{
    struct search *search = argument;
    for (size_t i = 0; i < modules->count && !*search->path; i++)
        if (glob_matches(search->pattern, modules->items[i].soname) &&
            strlen(modules->items[i].path) < sizeof(search->path))
            stpcpy(search->path, modules->items[i].path);
}

static void search_on_slow_path(void *search)
{
    modules_visit(search_locked, search);
}

static bool find_loaded(struct search *search, const char *pattern)
{
    search->pattern = pattern;
    *search->path = '\0';
    slow_path_run(search_on_slow_path, search);
    return *search->path;
}

/* Not on the slow path: its constructors may start threads, which would inherit that signal mask.
 */
static uintptr_t open_path(const char *path)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NODELETE);
    uintptr_t address = handle ? next_lookup(handle, "cuptiSubscribe", NULL) : 0;
    (void)dlerror();
    return address;
}

static uintptr_t open_in(const char *folder, const char *inside, unsigned major)
{
    uintptr_t address = 0;
    for (major = LESSER(major, NEWEST); major >= OLDEST && !address; major--) {
        OUT_STRING(path, PATH_MAX);
        out_format(&path, "%s%slibcupti.so.%u", folder, inside, major);
        address = open_path(out_string(&path));
    }
    return address;
}

/* As conda, the wheels of CUDA 13, those of 12, and the toolkit lay out their libraries. */
static uintptr_t open_beside(struct search *search, const char *pattern, unsigned major)
{
    static const char *const places[] = {"/", "/../../cuda_cupti/lib/", "/../extras/CUPTI/lib64/",
                                         "/../../../extras/CUPTI/lib64/"};
    char *name = find_loaded(search, pattern) ? strrchr(search->path, '/') : NULL;
    if (!name)
        return 0;
    *name = '\0';
    uintptr_t address = 0;
    for (size_t i = 0; i < COUNT_OF(places) && !address; i++)
        address = open_in(search->path, places[i], major);
    return address;
}

uintptr_t cupti_search_open(unsigned major)
{
    /* The last two are for programs whose runtime is linked statically. */
    static const char *const neighbours[] = {"libcudart[-.]*", "libcublas[-.]*", "libnvrtc[-.]*"};
    static struct search search; /* one thread at a time starts CUPTI */
    uintptr_t address = find_loaded(&search, "libcupti[-.]*") ? open_path(search.path) : 0;
    for (size_t i = 0; i < COUNT_OF(neighbours) && !address; i++)
        address = open_beside(&search, neighbours[i], major);
    const char *toolkit = getenv("CUDA_HOME");
    toolkit = toolkit && *toolkit ? toolkit : "/usr/local/cuda";
    address = address ? address : open_in("", "", major);
    address = address ? address : open_in(toolkit, "/lib64/", major);
    return address ? address : open_in(toolkit, "/extras/CUPTI/lib64/", major);
}
