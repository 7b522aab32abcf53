/* What the mock Level Zero driver and its hosts know beyond the installed headers. */
#pragma once

/* The place of pfnAppendLaunchKernelWithArguments in ze_command_list_dditable_t. */
#define LAUNCH_WITH_ARGUMENTS_AT 37
