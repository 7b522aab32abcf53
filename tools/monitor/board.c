/* Finds and adds the board's rows. */
#include "tools/monitor/board.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/base/messages.h"

const char *const kind_labels[KIND_COUNT] = {"MemCpy",        "MemSet", "Memory", "Kernel",
                                             "Communication", "Marker", "API"};

const char *const state_names[STATE_COUNT] = {"recording", "paused", "remote", "ended"};

static struct board_function *find_function(const struct board *board, const char *api,
                                            const char *name)
{
    for (struct board_function *row = board->functions; row; row = row->next)
        if (strcmp(row->name, name) == 0 && strcmp(row->api, api) == 0)
            return row;
    return NULL;
}

struct board_function *board_function(struct board *board, const char *api, const char *name,
                                      enum category category)
{
    struct board_function *row = find_function(board, api, name);
    if (!row && board->function_count >= BOARD_FUNCTION_LIMIT) {
        api = name = BOARD_OTHER;
        category = CATEGORY_OTHER;
        row = find_function(board, api, name);
    }
    if (row)
        return row;
    row = must_have(calloc(1, sizeof(*row)));
    row->next = board->functions;
    board->functions = row;
    board->function_count++;
    row->api = must_have(strdup(api));
    row->name = must_have(strdup(name));
    row->category = category;
    return row;
}

/* Ranks that each see one GPU all call it 0, so its address tells them apart. */
static struct board_device *find_device(const struct board *board, const char *host, int ordinal,
                                        const char *bus)
{
    for (struct board_device *row = board->devices; row; row = row->next)
        if (row->ordinal == ordinal && strcmp(row->host, host) == 0 &&
            strcmp(row->described.bus, bus) == 0)
            return row;
    return NULL;
}

static void insert_device(struct board *board, struct board_device *row)
{
    struct board_device **link = &board->devices;
    for (; *link; link = &(*link)->next) {
        int order = strverscmp((*link)->host, row->host);
        if (order ? order > 0 : (*link)->ordinal > row->ordinal)
            break;
    }
    row->next = *link;
    *link = row;
    board->device_count++;
}

struct board_device *board_device(struct board *board, const char *host, int ordinal,
                                  const struct device *described)
{
    static const struct device unknown;
    described = described ? described : &unknown;
    struct board_device *row = find_device(board, host, ordinal, described->bus);
    if (!row && board->device_count >= BOARD_DEVICE_LIMIT) {
        host = BOARD_OTHER;
        ordinal = NO_DEVICE;
        described = &unknown;
        row = find_device(board, host, ordinal, "");
    }
    if (!row) {
        row = must_have(calloc(1, sizeof(*row)));
        (void)snprintf(row->host, sizeof(row->host), "%s", host);
        row->ordinal = ordinal;
        insert_device(board, row);
    }
    if (!*row->described.name)
        row->described = *described;
    return row;
}

void board_begin_instant(struct board *board)
{
    board->long_calls.size = 0;
    memset(board->processes, 0, sizeof(board->processes));
    board->oldest_spill_unix_ns = UINT64_MAX;
    for (struct board_device *row = board->devices; row; row = row->next)
        memset(row->has_value, 0, sizeof(row->has_value));
}

void board_free(struct board *board)
{
    for (struct board_function *row; (row = board->functions); free(row)) {
        board->functions = row->next;
        free(row->api);
        free(row->name);
    }
    for (struct board_device *row; (row = board->devices); free(row))
        board->devices = row->next;
    vector_free(&board->long_calls);
}
