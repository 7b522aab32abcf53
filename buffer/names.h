/*
 * The process's names: each distinct text is stored once and gets a number.
 *
 * The list only grows and never moves. Writers take the tables lock; readers need none, and may
 * use all that names_list() returned. A forked child inherits the list and its numbers.
 */
#pragma once

#include "buffer/call.h"
#include "buffer/role.h"

/* Longer texts are cut. Strings that differ only past the cut are still told apart. */
#define NAME_MAX_LENGTH 4096
#define NAMES_MAX_SIZE (64 * MIB)
#define STRING_LIMIT (1U << 21)
#define UNSEEN_LIMIT 256
#define DEVICE_LIMIT 1024
#define MODULE_LIMIT 65536
#define STACK_LIMIT (1U << 21)
#define LABEL_LIMIT (1U << 21)
#define LIST_LIMIT (1U << 18)

enum name_kind {
    NAME_FUNCTION, /* "api function", and if that is demangled a newline and its symbol */
    NAME_STRING,   /* such as a kernel's name */
    NAME_UNSEEN,   /* a sentence on calls that are known to have passed us by */
    NAME_DEVICE,
    NAME_MODULE, /* a file that stacks lead through */
    NAME_STACK,
    NAME_LABEL,  /* the program's own text: see annotation.h */
    NAME_LIST,   /* see work_list.h */
    NAME_TIMING, /* on the source of device times: see SPAN_TRACER */
    NAME_KIND_COUNT
};

/* No call of the function has a status, which saves flagging each of them. */
#define NAME_WITHOUT_STATUS 0x80U

/* To add to the category of a function whose role is known. */
#define NAME_FACTS(role, traits) (((unsigned)(role) + 1) << 8 | (unsigned)(traits) << 16)

/* The role and traits lie in bits that 0.1.0 left at 0. */
struct name {
    uint32_t id : 22;           /* from 1 within its kind */
    uint32_t role_plus_one : 4; /* 0 if it is not known */
    uint32_t traits : 6;
    uint16_t length;
    uint32_t kind : 4;
    uint32_t high_traits : 4;
    uint8_t category; /* of a function; may include NAME_WITHOUT_STATUS */
    char text[];      /* ends with a NUL, padded to four bytes */
};

_Static_assert(sizeof(struct name) == 8 && ROLE_COUNT < 16, "live files hold names as they are");

static inline size_t name_size(size_t length)
{
    return sizeof(struct name) + ((length + 4) & ~(size_t)3);
}

/* The process's own list is in several pieces, so only the name_list functions may read `data`. */
struct name_list {
    const char *data;
    size_t size;
};

/* Returns the text's number, or 0 when there is no room for it. */
uint32_t names_add(enum name_kind kind, unsigned category, const char *text);

/* The same, but gives the name itself, or null. It keeps errno. */
const struct name *names_keep(enum name_kind kind, unsigned category, const char *text);

/* The name with this text and no category, if it has been added. It takes no lock. */
const struct name *names_find(enum name_kind kind, const char *text);

/* Whether the address lies within the list's memory. */
bool names_hold(const void *address);

/* The text of the string with this number, or null. It calls nothing. */
const char *names_string(uint64_t id);

struct name_list names_list(void);

/* Takes the first name off a list, which may come from a file. Null at its end or at damage. */
const struct name *name_list_next(struct name_list *list);

/* The list without its first `size` bytes, which are whole names. */
struct name_list name_list_skip(struct name_list list, size_t size);

/* Writes the list's `size` bytes in one piece. */
void name_list_copy(struct name_list list, char *to);
