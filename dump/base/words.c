/* Fixed words, and UTF-8. */
#include "dump/base/words.h"

#include <errno.h>
#include <string.h>

const char *const level_words[] = {"off", "totals", "calls", "stacks", NULL};
const char *const keep_words[] = {"first", "last", NULL};
const char *const switch_words[] = {"off", "on", "0", "1", "no", "yes", "false", "true", NULL};
const char *const category_words[] = {"other", "launch",     "memcpy", "memset", "memory",
                                      "sync",  "collective", "build",  NULL};
const char *const direction_words[] = {"", "h2d", "d2h", "d2d", "h2h", NULL};

/* Not strcasecmp(): in a Turkish locale, I is not the capital of i. */
static bool is_word(const char *lowercase, const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!lowercase[i] ||
            lowercase[i] != (word[i] >= 'A' && word[i] <= 'Z' ? word[i] + 32 : word[i]))
            return false;
    return !lowercase[length];
}

int word_index(const char *const *words, const char *word, size_t length)
{
    for (int i = 0; words[i]; i++)
        if (is_word(words[i], word, length))
            return i;
    return -1;
}

const char *error_words(int error)
{
    static const char *const words[] = {
        [EPERM] = "operation not permitted",
        [ENOENT] = "no such file or directory",
        [EIO] = "input/output error",
        [EAGAIN] = "it keeps changing",
        [ENOMEM] = "out of memory",
        [EACCES] = "permission denied",
        [EBUSY] = "it is in use",
        [EEXIST] = "a file is in the way",
        [ENODEV] = "the file system has no shared mappings",
        [ENOTDIR] = "not a directory",
        [EISDIR] = "it is a directory",
        [EINVAL] = "not a regular file",
        [ENFILE] = "too many open files",
        [EMFILE] = "too many open files",
        [EFBIG] = "the file size limit is reached",
        [ENOSPC] = "no space left to spare on the device",
        [EROFS] = "read-only file system",
        [EPIPE] = "broken pipe",
        [ENAMETOOLONG] = "the name is too long",
        [ELOOP] = "a symbolic link is in the way",
        [EBADMSG] = "its contents make no sense",
        [EOVERFLOW] = "it is past a limit of the trace format",
        [ESTALE] = "the folder was removed or replaced",
        [EDQUOT] = "disk quota exceeded",
    };
    size_t code = (size_t)-error;
    return code < COUNT_OF(words) && words[code] ? words[code] : "unexpected system error";
}

/* The length of the well-formed character at `bytes`, or 0. */
static size_t utf8_length(const unsigned char *bytes, size_t available)
{
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > available)
        return 0;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* A null byte does not count as ASCII. */
static bool are_eight_ascii(const char *text)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t bytes = 0;
    memcpy(&bytes, text, sizeof(bytes));
    return !((bytes | (bytes - ones)) & ones * 0x80);
}

void utf8_repair(char *to, const char *from, size_t length)
{
    for (size_t i = 0; i < length;) {
        if (length - i >= sizeof(uint64_t) && are_eight_ascii(from + i)) {
            memmove(to + i, from + i, sizeof(uint64_t));
            i += sizeof(uint64_t);
            continue;
        }
        size_t good = utf8_length((const unsigned char *)from + i, length - i);
        if (!good)
            to[i++] = '?';
        for (; good; good--, i++)
            to[i] = from[i];
    }
    to[length] = '\0';
}
