/* What the mock Level Zero driver and its hosts know beyond the installed headers. */
#pragma once

/* The place of pfnAppendLaunchKernelWithArguments in ze_command_list_dditable_t. */
#define LAUNCH_WITH_ARGUMENTS_AT 37

enum { IN_ORDER = 2, TYPE_COUNTER_POOL = 0x20014, COUNTER_VISIBLE = 4, COUNTER_TIMES = 16 };

/* For level_zero_timed.c: any other pool is the profiler's, and a kernel this high prints a line.
 */
enum { HOSTS_POOL_SIZE = 3, PRINTS = 2 };
