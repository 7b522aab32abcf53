/* Draws one frame. It sets no mode that outlasts the frame, so any end leaves the terminal sane. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "dump/base/sort.h"
#include "tools/base/render.h"
#include "tools/base/units.h"
#include "tools/monitor/monitor.h"

#define FRAME_SIZE (256 * KIB)
#define LABEL_SIZE 320
#define TABLE_LINES 2 /* a blank one and the heading */

struct screen {
    struct out out;
    const struct board *board;
    uint64_t span_ns; /* that the rates are over */
    size_t columns;
    size_t lines; /* that are still free */
};

/* Draws as many rows as fit `lines`. */
static void draw_table(struct screen *frame, struct table *table, size_t lines)
{
    size_t count = table_row_count(table);
    lines = LESSER(lines, frame->lines);
    if (count && lines > TABLE_LINES) {
        size_t room = lines - TABLE_LINES;
        size_t shown = count <= room ? count : GREATER(room - 1, 1);
        table_keep_first(table, shown);
        out_text(&frame->out, "\n");
        render_text_within(&frame->out, table, frame->columns);
        if (shown < count && shown < room)
            out_format(&frame->out, "and %zu more\n", count - shown);
        frame->lines -= TABLE_LINES + LESSER(count, room);
    }
    vector_free(&table->cells);
}

static void draw_line(struct screen *frame, struct out *line)
{
    if (!frame->lines)
        return;
    out_name(&frame->out, out_string(line), GREATER(frame->columns, 4));
    out_text(&frame->out, "\n");
    frame->lines--;
    line->size = 0;
}

static void draw_heading(struct screen *frame, uint64_t unix_ns, bool is_whole)
{
    const struct board *board = frame->board;
    OUT_STRING(line, 256);
    for (size_t i = 0; i < STATE_COUNT; i++)
        if (board->processes[i])
            out_format(&line, "%s%s %s",
                       line.size ? ", " : "processes: ", readable_count(board->processes[i]).text,
                       state_names[i]);
    if (line.size)
        out_format(&line, "; over %s %s", is_whole ? "all" : "the last",
                   readable_time(frame->span_ns).text);
    else
        out_text(&line, "waiting for a process");
    draw_line(frame, &line);
    if (board->incomplete) {
        out_format(&line, "the last calls of %s ended process%s are unknown",
                   readable_count(board->incomplete).text, board->incomplete == 1 ? "" : "es");
        draw_line(frame, &line);
    }
    if (!board->processes[STATE_SPILLED])
        return;
    out_format(&line, "remote figures are as of their last spill, up to %s ago",
               readable_time(unix_ns - LESSER(unix_ns, board->oldest_spill_unix_ns)).text);
    draw_line(frame, &line);
}

static void draw_long_calls(struct screen *frame, size_t lines)
{
    static const struct column columns[] = {
        {"still inside", UNIT_TEXT}, {"for_ns", UNIT_NS},    {"pid", UNIT_ID},
        {"thread", UNIT_ID},         {"program", UNIT_TEXT}, {"rank", UNIT_ID}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns) - 1};
    struct vector order = {0};
    VECTOR_EACH (struct long_call, call, frame->board->long_calls) {
        must(pairs_add(&order, ~call->ns, (uintptr_t)call));
        if (call->process->rank != NOT_KNOWN)
            table.column_count = COUNT_OF(columns);
    }
    must(pairs_sort_vector(&order));
    VECTOR_EACH (struct pair, place, order) {
        const struct long_call *call = (const void *)place->value;
        const struct process *process = call->process;
        must(
            table_add(&table, (struct cell[]){cell_symbol(call->function), cell_number(call->ns),
                                              cell_number(process->pid), cell_number(call->tid),
                                              cell_text(process->program),
                                              cell_if(process->rank != NOT_KNOWN, process->rank)}));
    }
    vector_free(&order);
    draw_table(frame, &table, lines);
}

static struct cell per_second(const struct screen *frame, uint64_t count)
{
    return cell_number(
        (uint64_t)(((uint128)count * SECOND_NS + frame->span_ns / 2) / frame->span_ns));
}

static struct figures recent(const struct board_device *row, enum line_kind kind, size_t direction)
{
    struct figures figures = row->sums[kind][direction];
    figures_add(&figures, &row->shown[kind][direction], UINT64_MAX);
    return figures;
}

/* The table keeps a pointer to `label`. */
static void add_device(struct screen *frame, struct table *table, const struct board_device *row,
                       bool names_host, char label[LABEL_SIZE])
{
    (void)snprintf(label, LABEL_SIZE, "%s%s%d %s%s%s", names_host ? row->host : "",
                   names_host ? " " : "", row->ordinal, row->described.bus,
                   *row->described.bus ? " " : "", row->described.name);
    utf8_repair(label, label, strlen(label));
    struct figures all = {{0}};
    for (size_t i = 0; i < (size_t)KIND_API * DIRECTION_COUNT; i++) {
        struct figures figures =
            recent(row, (enum line_kind)(i / DIRECTION_COUNT), i % DIRECTION_COUNT);
        figures_add(&all, &figures, 1);
    }
    struct cell cells[] = {
        cell_text(label),
        cell_if(row->has_value[METRIC_FREQUENCY] && row->values[METRIC_FREQUENCY] >= 0,
                (uint64_t)LESSER(GREATER(row->values[METRIC_FREQUENCY], 0), 1e9)),
        cell_rate(recent(row, KIND_MEMCPY, DIRECTION_H2D).of[BYTES], frame->span_ns),
        cell_rate(recent(row, KIND_MEMCPY, DIRECTION_D2H).of[BYTES], frame->span_ns),
        cell_rate(recent(row, KIND_MEMCPY, DIRECTION_D2D).of[BYTES], frame->span_ns),
        per_second(frame, recent(row, KIND_KERNEL, 0).of[CALLS]),
        all.of[SPANS] ? cell_percent(all.of[SPAN_TIME], frame->span_ns) : (struct cell){0},
    };
    must(table_add(table, cells));
}

static void draw_devices(struct screen *frame, size_t lines)
{
    static const struct column columns[] = {{"device", UNIT_TEXT}, {"MHz", UNIT_ID},
                                            {"h2d", UNIT_RATE},    {"d2h", UNIT_RATE},
                                            {"d2d", UNIT_RATE},    {"launches/s", UNIT_COUNT},
                                            {"busy", UNIT_PERCENT}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    const struct board *board = frame->board;
    char(*labels)[LABEL_SIZE] = must_have(calloc(board->device_count + 1, LABEL_SIZE));
    bool names_host = false;
    for (struct board_device *row = board->devices; row; row = row->next)
        names_host |= strcmp(row->host, board->devices->host) != 0;
    for (struct board_device *row = board->devices; row; row = row->next)
        if (row->ordinal != NO_DEVICE)
            add_device(frame, &table, row, names_host, labels[table_row_count(&table)]);
    draw_table(frame, &table, lines);
    free(labels);
}

static struct cell recent_percentile(const struct board_function *row, unsigned percent)
{
    uint64_t rank = histogram_rank(row->sums.timed - row->shown.timed, percent);
    uint64_t seen = 0;
    for (uint32_t bucket = 0; rank && bucket < HISTOGRAM_BUCKETS; bucket++)
        if ((seen += row->sums.histogram[bucket] - row->shown.histogram[bucket]) >= rank)
            return cell_number(histogram_middle(bucket));
    return (struct cell){0};
}

static void draw_functions(struct screen *frame)
{
    static const struct column columns[] = {{"function", UNIT_TEXT}, {"calls/s", UNIT_COUNT},
                                            {"self", UNIT_PERCENT},  {"p50_ns", UNIT_NS},
                                            {"p99_ns", UNIT_NS},     {"calls", UNIT_COUNT},
                                            {"errors", UNIT_COUNT}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    struct vector order = {0};
    for (struct board_function *row = frame->board->functions; row; row = row->next) {
        bool is_active = row->sums.calls != row->shown.calls;
        uint64_t ns = is_active ? row->sums.self_ns - row->shown.self_ns : row->sums.self_ns;
        must(pairs_add(&order, (is_active ? INT64_MAX : UINT64_MAX) - LESSER(ns, INT64_MAX),
                       (uintptr_t)row));
    }
    must(pairs_sort_vector(&order));
    VECTOR_EACH (struct pair, place, order) {
        const struct board_function *row = (const void *)place->value;
        bool fits = table_row_count(&table) < frame->lines;
        must(table_add(&table,
                       (struct cell[]){
                           cell_symbol(row->name),
                           per_second(frame, row->sums.calls - row->shown.calls),
                           cell_percent(row->sums.self_ns - row->shown.self_ns, frame->span_ns),
                           fits ? recent_percentile(row, 50) : (struct cell){0},
                           fits ? recent_percentile(row, 99) : (struct cell){0},
                           cell_number(row->sums.calls),
                           cell_if(row->sums.errors, row->sums.errors),
                       }));
    }
    vector_free(&order);
    draw_table(frame, &table, frame->lines);
}

/* The next frame shows what is added from here on, or else all. */
static void mark_shown(struct board *board, bool is_shown)
{
    for (struct board_function *row = board->functions; row; row = row->next) {
        if (!is_shown)
            memset(&row->shown, 0, sizeof(row->shown));
        else if (row->shown.calls != row->sums.calls)
            row->shown = row->sums;
    }
    for (struct board_device *row = board->devices; row; row = row->next) {
        if (is_shown)
            memcpy(row->shown, row->sums, sizeof(row->shown));
        else
            memset(row->shown, 0, sizeof(row->shown));
    }
}

/* Wrapping is off, since only the terminal knows how wide a character is. */
static void paint(struct out *out, const char *text, bool is_first)
{
    out_text(out, is_first ? "\033[H\033[2J\033[?7l" : "\033[H\033[?7l");
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        out_text(out, "\033[K");
        out_bytes(out, text, (size_t)(end + 1 - text));
    }
    out_text(out, "\033[J\033[?7h");
}

void top_write(struct monitor *monitor, uint64_t unix_ns, bool is_last)
{
    static char text[FRAME_SIZE];
    struct board *board = &monitor->watching.board;
    const char *terminal = getenv("TERM");
    bool paints = monitor->out.is_terminal && !(terminal && strcmp(terminal, "dumb") == 0);
    struct winsize size = {0};
    if (ioctl(monitor->fd, TIOCGWINSZ, &size) < 0 || size.ws_row < 2 || !size.ws_col)
        size = (struct winsize){.ws_row = paints ? 24 : 200, .ws_col = paints ? 80 : 120};
    bool is_whole = is_last || !monitor->frame_unix_ns;
    uint64_t from_ns = is_whole ? board->first_unix_ns : monitor->frame_unix_ns;
    uint64_t to_ns = is_last ? board->last_unix_ns : unix_ns;
    struct screen frame = {
        {.data = text, .capacity = sizeof(text) - 1, .fd = -1, .is_terminal = paints},
        board,
        GREATER(to_ns, from_ns + 1) - from_ns,
        size.ws_col,
        size.ws_row - 1U};
    if (is_last)
        mark_shown(board, false);
    draw_heading(&frame, unix_ns, is_whole);
    draw_long_calls(&frame, GREATER(frame.lines / 2, TABLE_LINES + 1));
    draw_devices(&frame, GREATER(frame.lines / 2, TABLE_LINES + 1));
    draw_functions(&frame);
    mark_shown(board, true);
    monitor->frame_unix_ns = board->first_unix_ns ? unix_ns : 0;
    if (paints)
        paint(&monitor->out, out_string(&frame.out), !monitor->frames);
    else
        out_format(&monitor->out, "%s%s", monitor->frames ? "\n" : "", out_string(&frame.out));
}
