/* Quotes a path for a shell. */
#include "dump/base/shell.h"

#include <limits.h>

#include "dump/base/words.h"

void shell_write_path(struct out *out, const char *path)
{
    static const char tame[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+";
    const char *quote = path[strspn(path, tame)] ? "'" : "";
    OUT_STRING(quoted, 2 * PATH_MAX);
    out_text(&quoted, *path == '-' ? "./" : "");
    for (; *path; path++)
        out_format(&quoted, *path == '\'' ? "'\\%c'" : "%c", *path);
    utf8_repair(quoted.data, quoted.data, quoted.size);
    out_text(out, quote);
    out_printable(out, quoted.data);
    out_text(out, quote);
}
