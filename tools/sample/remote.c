/* With process_vm_readv(), which an ancestor may use even where only it may trace. */
#include "tools/sample/remote.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "buffer/ring.h"
#include "dump/read/stacks_elf.h"
#include "preload/python/frames.h"
#include "tools/symbols/scripts.h"

#define BLOCK_SIZE 1024U
#define BLOCKS 16
#define CALLEES_KEPT 4

static bool read_remote(pid_t pid, void *to, uintptr_t from, size_t size)
{
    return process_vm_readv(pid, &(struct iovec){to, size}, 1, &(struct iovec){(void *)from, size},
                            1, 0) == (ssize_t)size;
}

static uintptr_t directory_offset(const char *library)
{
    int fd = open(library, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    struct vector sections = {0};
    struct vector names = {0};
    Elf64_Ehdr header = {0};
    file_read(fd, &header, sizeof(header), 0);
    elf_read_sections(fd, &sections);
    elf_read_section(fd, &sections, header.e_shstrndx, &names);
    uintptr_t offset = 0;
    VECTOR_EACH (const Elf64_Shdr, section, sections)
        if (section->sh_name < names.size &&
            strcmp(names.data + section->sh_name, PYTHON_DIRECTORY_SECTION) == 0)
            offset = section->sh_addr;
    vector_free(&sections);
    vector_free(&names);
    close(fd);
    return offset;
}

uintptr_t remote_find_directory(pid_t pid)
{
    OUT_STRING(path, 64);
    out_format(&path, "/proc/%d/maps", pid);
    FILE *maps = fopen(out_string(&path), "re");
    uintptr_t address = 0;
    for (char line[PATH_MAX + 128]; maps && fgets(line, sizeof(line), maps);) {
        if (!strstr(line, "/libacceltap.so\n"))
            continue;
        line[strlen(line) - 1] = 0;
        uintptr_t offset = directory_offset(strchr(line, '/'));
        address = offset ? strtoul(line, NULL, 16) + offset : 0;
        break;
    }
    if (maps)
        (void)fclose(maps);
    return address;
}

bool remote_read_directory(pid_t pid, uintptr_t address, struct python_directory *directory)
{
    enum { USUAL_THREADS = 8 };
    if (!read_remote(pid, directory, address,
                     offsetof(struct python_directory, threads[USUAL_THREADS])) ||
        (directory->magic && directory->magic != PYTHON_DIRECTORY_MAGIC))
        return false;
    size_t count = directory->magic ? LESSER(directory->count, PYTHON_THREADS_LISTED) : 0;
    bool is_read =
        count <= USUAL_THREADS ||
        read_remote(pid, directory->threads, address + offsetof(struct python_directory, threads),
                    count * sizeof(*directory->threads));
    directory->count = count;
    const struct python_layout *layout = &directory->layout;
    return is_read && GREATER(GREATER(layout->previous, layout->code),
                              GREATER(GREATER(layout->instruction, layout->owner),
                                      layout->copy_index)) <= PYTHON_FRAME_SIZE - sizeof(uint64_t);
}

bool remote_read_calls(pid_t pid, const struct python_directory *directory,
                       struct remote_calls *calls)
{
    struct ring_head {
        char bytes[offsetof(struct ring, open[0].call.start) + sizeof(uint64_t)];
    } heads[PYTHON_THREADS_LISTED];
    struct iovec local[PYTHON_THREADS_LISTED];
    struct iovec remote[PYTHON_THREADS_LISTED];
    size_t count = 0;
    for (size_t i = 0; i < directory->count; i++) {
        memset(&heads[i], 0, sizeof(*heads));
        local[count] = (struct iovec){&heads[i], sizeof(*heads)};
        remote[count] = (struct iovec){(void *)directory->threads[i].ring, sizeof(*heads)};
        count += directory->threads[i].ring != 0;
    }
    if (count &&
        process_vm_readv(pid, local, count, remote, count, 0) != (ssize_t)(count * sizeof(*heads)))
        return false;
    for (size_t i = 0; i < directory->count; i++) {
        memcpy(&calls[i].state, heads[i].bytes, sizeof(uint64_t));
        memcpy(&calls[i].last_start, heads[i].bytes + sizeof(*heads) - sizeof(uint64_t),
               sizeof(uint64_t));
    }
    return true;
}

/* Frames lie side by side, as do an object's members, and each system call costs a microsecond. */
struct remote_memory {
    struct python_memory memory;
    pid_t pid;
    struct blocks {
        size_t used;
        uintptr_t starts[BLOCKS];
        char bytes[BLOCKS][BLOCK_SIZE];
    } * blocks;
};

static bool read_by_blocks(const struct python_memory *memory, void *to, uintptr_t from,
                           size_t size)
{
    const struct remote_memory *remote = (const struct remote_memory *)memory;
    struct blocks *blocks = remote->blocks;
    while (size) {
        uintptr_t start = from - from % BLOCK_SIZE;
        size_t i = 0;
        while (i < LESSER(blocks->used, BLOCKS) && blocks->starts[i] != start)
            i++;
        if (i == LESSER(blocks->used, BLOCKS)) {
            i = blocks->used % BLOCKS;
            if (!read_remote(remote->pid, blocks->bytes[i], start, BLOCK_SIZE))
                return false;
            blocks->starts[i] = start;
            blocks->used++;
        }
        size_t piece = LESSER(size, start + BLOCK_SIZE - from);
        to = mempcpy(to, blocks->bytes[i] + from % BLOCK_SIZE, piece);
        from += piece;
        size -= piece;
    }
    return true;
}

static bool read_name(const struct python_memory *memory, const struct python_frame *frame,
                      __typeof__(python_frame_file) *read, char text[PLACE_TEXT_SIZE])
{
    struct out out = {.data = text, .capacity = PLACE_TEXT_SIZE - 1, .fd = -1};
    bool is_read = read(memory, frame, &out);
    out_string(&out);
    return is_read;
}

/* Only a function's name can make a file that looks like the user's a library's. */
static bool may_be_users(struct map *owners, const char *file)
{
    enum { OWNER_LIMIT = 65536 };
    if (owners->count > OWNER_LIMIT)
        map_free(owners);
    uint64_t *owner = map_at(owners, object_checksum(file, strlen(file)) | 1, 0);
    *owner = *owner ? *owner : 1 + script_owner(file, "");
    return *owner == 1 + OWNER_USER;
}

/* A decorator's wrapper says less than the function inside it. */
static bool read_callee(const struct python_memory *memory, const struct python_frame *callees,
                        char name[PLACE_TEXT_SIZE])
{
    for (size_t i = 0; i < CALLEES_KEPT && callees[i].code; i++) {
        if (!read_name(memory, &callees[i], python_frame_function, name))
            return false;
        if (!strstr(name, "<locals>"))
            return true;
    }
    return !callees->code || read_name(memory, callees, python_frame_function, name);
}

bool remote_read_place(pid_t pid, const struct python_layout *layout,
                       const struct python_thread *thread, struct map *owners,
                       struct remote_place *place)
{
    struct blocks blocks;
    blocks.used = 0;
    const struct remote_memory remote = {{layout, read_by_blocks}, pid, &blocks};
    const struct python_memory *memory = &remote.memory;
    uint64_t self = 0;
    if (!read_by_blocks(memory, &self, thread->state + layout->thread_id, sizeof(self)) ||
        self != thread->self)
        return false;
    struct python_frame frame = {.previous = python_top_frame(memory, thread->state)};
    struct python_frame innermost = {0};
    struct python_frame callees[CALLEES_KEPT] = {0}; /* the outermost first */
    bool is_users = false;
    bool imports = false;
    for (unsigned left = 8 * PYTHON_DEPTH; frame.previous && !is_users; left--) {
        if (!left || !python_frame_read(memory, frame.previous, &frame))
            return false;
        if (frame.is_shim)
            continue;
        if (!read_name(memory, &frame, python_frame_file, place->file))
            return false;
        /* The frame that calls a class's __init__ in 3.13 has no line. */
        is_users = may_be_users(owners, place->file) && python_frame_line(memory, &frame) &&
                   read_name(memory, &frame, python_frame_function, place->function) &&
                   script_owner(place->file, place->function) == OWNER_USER;
        innermost = innermost.code ? innermost : frame;
        if (is_users || (script_may_start_worker(place->file) &&
                         read_name(memory, &frame, python_frame_function, place->function) &&
                         script_starts_worker(place->file, place->function)))
            break;
        memmove(callees + 1, callees, sizeof(callees) - sizeof(*callees));
        callees[0] = frame;
        imports = strstr(place->file, "importlib._bootstrap");
    }
    frame = is_users ? frame : innermost;
    (void)snprintf(place->callee, sizeof(place->callee), "%s", is_users && imports ? "import" : "");
    return frame.code && python_code_type(memory, &frame) &&
           (place->line = python_frame_line(memory, &frame)) &&
           read_name(memory, &frame, python_frame_file, place->file) &&
           read_name(memory, &frame, python_frame_function, place->function) &&
           (!is_users || imports || read_callee(memory, callees, place->callee));
}

char remote_read_state(pid_t pid, uint64_t tid)
{
    OUT_STRING(path, 64);
    out_format(&path, "/proc/%d/task/%lu/stat", pid, tid);
    char text[64] = "";
    int fd = open(out_string(&path), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, sizeof(text) - 1);
    close(fd);
    const char *name_end = size > 0 ? strrchr(text, ')') : NULL;
    return (char)(name_end && name_end[1] ? name_end[2] : 0);
}
