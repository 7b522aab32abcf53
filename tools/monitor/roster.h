/* The monitor's list of processes. */
#pragma once

#include "tools/monitor/monitor.h"

/* From here on, what the search finds joins the list. */
void roster_begin(struct monitor *monitor);

/* Keeps the newest run, and those that are still running here. */
void roster_drop_old_runs(struct monitor *monitor);

/* Whether every process has ended for good. */
bool roster_has_left(struct monitor *monitor);
void roster_drop_left(struct monitor *monitor);
void roster_free(struct monitor *monitor);
