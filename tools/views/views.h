/* The tables behind `report --by`. A view is one file, which defines view_NAME, and one row here.
 */
#pragma once

#include "dump/base/table.h"
#include "tools/stream/steps.h"

#define VIEWS(ROW)                                                                                 \
    ROW(function)                                                                                  \
    ROW(thread)                                                                                    \
    ROW(kernel)                                                                                    \
    ROW(copy)                                                                                      \
    ROW(device)                                                                                    \
    ROW(caller)                                                                                    \
    ROW(operator) ROW(idle) ROW(memory) ROW(range) ROW(step) ROW(model) ROW(rank) ROW(finding)

/* What a view is asked for. */
struct view_request {
    struct analysis *analysis;
    struct step_names step_names;
    bool is_for_page; /* which says what is missing by itself */
    struct out *why;  /* the cause of -EINVAL */
};

struct view {
    const char *name;
    /* Refuses traces that cannot have the view, and warns of what it will lack. May be null. */
    int (*check)(const struct view_request *request);
    const struct analyzer *analyzer; /* or null; its options are the request */
    /* Its texts point into the traces. Free its cells in any case. */
    int (*table)(const struct view_request *request, struct table *table);
    bool leaves_out_open_calls;

    /* On the page, those that tend to be short come first, and leave their room to the others. */
    unsigned page_order;
    bool (*is_of_interest)(const struct view_request *request); /* null for always */
    const char *keep_by; /* for a table that does not begin with what matters most */
};

#define VIEW_DECLARATION(name) extern const struct view view_##name;
VIEWS(VIEW_DECLARATION)

#define VIEW_NUMBER(name) VIEW_NUMBER_OF_##name,
enum { VIEWS(VIEW_NUMBER) VIEW_COUNT };

extern const struct view *const views[VIEW_COUNT];
extern const char *const view_words[VIEW_COUNT + 1];

/* Checks the view, and asks for its analyzer. The request must outlive the analysis. */
int view_want(const struct view *view, const struct view_request *request);

/* The checks of views that are made from rows. */
int view_check_rows(const struct view_request *request, const char *view);
int view_check_device_rows(const struct view_request *request, const char *view);
int view_check_annotation_rows(const struct view_request *request, const char *view);
