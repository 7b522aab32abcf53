/* Names a result file once it is whole, without replacing a better one. */
#include "dump/base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "buffer/clock.h"
#include "dump/base/out.h"

#define INCOMPLETE_PREFIX "incomplete-"
#define PARTIAL_SUFFIX ".partial"

/* Of the name itself and not of what it links to; 0 if it is missing. */
static mode_t mode_of(const struct folder *folder, const char *name)
{
    struct stat status;
    int parent = folder_open(folder, O_PATH);
    if (parent < 0)
        return 0;
    mode_t mode = fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode : 0;
    close(parent);
    return mode;
}

bool draft_is_final(const struct folder *folder, const char *name)
{
    return S_ISREG(mode_of(folder, name));
}

void draft_remove_incomplete(const struct folder *folder, const char *name)
{
    OUT_STRING(incomplete, NAME_MAX);
    out_format(&incomplete, INCOMPLETE_PREFIX "%s", name);
    if (folder_remove_file(folder, out_string(&incomplete)) == 0 && S_ISLNK(mode_of(folder, name)))
        folder_remove_file(folder, name);
}

static int remove_if_partial(void *context, const char *entry)
{
    const struct draft *like = context;
    size_t length = strlen(like->name);
    if (entry[0] == '.' && strncmp(entry + 1, like->name, length) == 0 &&
        strcmp(strrchr(entry, '.'), PARTIAL_SUFFIX) == 0)
        folder_remove_file(like->folder, entry);
    return 0;
}

void draft_remove_partials(const struct folder *folder, const char *name)
{
    folder_each(folder, remove_if_partial, &(struct draft){.folder = folder, .name = name});
}

int draft_open(struct draft *draft, const struct folder *folder, const char *name)
{
    *draft = (struct draft){.folder = folder, .name = name};
    struct out partial = {.data = draft->partial, .capacity = NAME_MAX, .fd = -1};
    out_format(&partial, ".%s.%d-%lx" PARTIAL_SUFFIX, name, getpid(), clock_unix_ns());
    draft->fd = folder_open_file(folder, out_string(&partial), O_WRONLY | O_CREAT | O_EXCL);
    return LESSER(draft->fd, 0);
}

static int name_complete(const struct draft *draft)
{
    int error = folder_rename_file(draft->folder, draft->partial, draft->name);
    if (!error)
        draft_remove_partials(draft->folder, draft->name);
    return error;
}

static int name_incomplete(const struct draft *draft)
{
    OUT_STRING(incomplete, NAME_MAX);
    out_format(&incomplete, INCOMPLETE_PREFIX "%s", draft->name);
    int error = folder_rename_file(draft->folder, draft->partial, out_string(&incomplete));
    int parent = error ? error : folder_open(draft->folder, O_PATH);
    if (parent < 0)
        return parent;
    /* On a file system without links, the file has only its longer name. */
    bool is_linked = symlinkat(incomplete.data, parent, draft->name) == 0;
    close(parent);
    if (!is_linked && draft_is_final(draft->folder, draft->name))
        folder_remove_file(draft->folder, incomplete.data);
    return 0;
}

int draft_close(struct draft *draft, int error, bool is_complete)
{
    if (close(draft->fd) < 0 && !error)
        error = -errno;
    if (!error)
        error = is_complete ? name_complete(draft) : name_incomplete(draft);
    if (error)
        folder_remove_file(draft->folder, draft->partial);
    /* Another writer was first, and took our draft for a leftover. */
    bool is_overtaken =
        (error == -ENOENT || error == -ESTALE) && draft_is_final(draft->folder, draft->name);
    return is_overtaken ? 0 : error;
}
