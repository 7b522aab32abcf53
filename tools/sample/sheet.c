/* Each append is one write, so a kill leaves whole rows. */
#include "tools/sample/sheet.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define NEXT_FILE SAMPLES_FILE ".next"

#define SHARE_OF_BOUND 8
#define STEPS_IN_SHARE 16
#define STEP_SIZE (4 * MIB)
#define SPACING_LIMIT_NS 60000000000U

/* Asking for the room is slow on network file systems, and a file grows by blocks. */
#define BLOCK_SIZE (4 * KIB)

static uint64_t bound_of(const struct sheet *sheet)
{
    return sheet->max_size ? sheet->max_size / SHARE_OF_BOUND : UINT64_MAX;
}

void sheet_row(struct out *rows, const struct sample *sample)
{
    char value[NUMBER_ROOM];
    (void)snprintf(value, sizeof(value), "%g", sample->value);
    out_format(rows, "%lu,%lu,", sample->time_ns, sample->device);
    if (sample->die != NOT_KNOWN)
        out_format(rows, "%lu", sample->die);
    out_format(rows, ",%s,%s,", metric_names[sample->metric], value);
    out_csv(rows, sample->api);
    out_text(rows, "\n");
}

static int write_whole(struct sheet *sheet, const char *text, size_t size)
{
    bool grows = !sheet->size || (sheet->size + size) / BLOCK_SIZE > sheet->size / BLOCK_SIZE;
    int error = grows && file_system_room(sheet->fd) < size + BLOCK_SIZE
                    ? -ENOSPC
                    : file_write(sheet->fd, text, size);
    if (!error)
        sheet->size += size;
    else if (ftruncate(sheet->fd, (off_t)sheet->size) < 0)
        sheet_close(sheet);
    return error;
}

/* A backup may have given the file a second name. A link that was planted leads to other data. */
static int open_backed_up(const struct sheet *sheet, const char *name, int flags)
{
    char start[sizeof(SAMPLES_HEADER) - 1];
    int fd = folder_open_linked_file(&sheet->folder, name, flags);
    if (fd < 0 || (file_read(fd, start, sizeof(start), 0) == sizeof(start) &&
                   memcmp(start, SAMPLES_HEADER, sizeof(start)) == 0))
        return fd;
    close(fd);
    return -EPERM;
}

static int open_file(struct sheet *sheet, const char *name, int flags)
{
    flags |= O_RDWR | O_APPEND | O_CREAT;
    sheet->fd = folder_open_file(&sheet->folder, name, flags);
    if (sheet->fd == -EPERM)
        sheet->fd = open_backed_up(sheet, name, flags);
    if (sheet->fd < 0)
        return sheet->fd;
    sheet->size = (uint64_t)lseek(sheet->fd, 0, SEEK_END);
    char last = '\n';
    int error = 0;
    if (!sheet->size)
        error = write_whole(sheet, SAMPLES_HEADER "\n", strlen(SAMPLES_HEADER "\n"));
    else if (file_read(sheet->fd, &last, 1, sheet->size - 1) == 1 && last != '\n')
        error = write_whole(sheet, "\n", 1);
    if (error && !sheet->size)
        folder_remove_file(&sheet->folder, name);
    if (error)
        sheet_close(sheet);
    return error;
}

static int drop_older_half(struct sheet *sheet)
{
    struct sheet next = *sheet;
    folder_remove_file(&sheet->folder, NEXT_FILE);
    int error = open_file(&next, NEXT_FILE, O_EXCL);
    char block[16 * KIB];
    bool is_in_row = true;
    for (uint64_t at = sheet->size / 2; !error && at < sheet->size; at += sizeof(block)) {
        ssize_t size = file_read(sheet->fd, block, sizeof(block), at);
        const char *cut = is_in_row && size > 0 ? memchr(block, '\n', (size_t)size) : NULL;
        ssize_t skipped = cut ? cut + 1 - block : 0;
        error = size < 0 ? (int)size : write_whole(&next, block + skipped, size - skipped);
        is_in_row = false;
    }
    if (!error)
        error = folder_rename_file(&sheet->folder, NEXT_FILE, SAMPLES_FILE);
    if (error) {
        sheet_close(&next);
        folder_remove_file(&sheet->folder, NEXT_FILE);
        return error;
    }
    sheet_close(sheet);
    *sheet = next;
    return 0;
}

int sheet_append(struct sheet *sheet, const struct out *rows)
{
    int error = rows->error;
    if (!error && sheet->fd < 0)
        error = open_file(sheet, SAMPLES_FILE, 0);
    if (!error && sheet->keep == KEEP_LAST && sheet->size + rows->size > bound_of(sheet))
        error = drop_older_half(sheet);
    if (!error && sheet->size + rows->size > bound_of(sheet))
        error = -ERANGE;
    return error ? error : write_whole(sheet, rows->data, rows->size);
}

/* Doubling at each step lets the size grow with the logarithm of the time. */
uint64_t sheet_spacing_ns(const struct sheet *sheet, uint64_t interval_ns)
{
    uint64_t steps = sheet->size / GREATER(LESSER(STEP_SIZE, bound_of(sheet) / STEPS_IN_SHARE), 1);
    if (!steps || (sheet->max_size && sheet->keep == KEEP_LAST))
        return 0;
    return LESSER(LESSER(interval_ns, SPACING_LIMIT_NS) << LESSER(steps, 20), SPACING_LIMIT_NS);
}

void sheet_close(struct sheet *sheet)
{
    if (sheet->fd >= 0)
        close(sheet->fd);
    sheet->fd = -1;
}
