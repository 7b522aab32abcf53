/* The decoders that Level Zero's table names. `at` lists the arguments that a row must give. */
#pragma once

#include "hooks/gpu/gpu.h"

extern const struct runtime level_zero_runtime;
extern const struct timer level_zero_timer;

enum { RESULT_NOT_READY = 1 };

/* The place in `at` that is set if the function adds a command to its list. */
#define AT_APPENDS 4

/* First in `at`, for a long command whose last arguments are not its events. */
#define TAKES_NO_EVENTS 255

/* streams.c */
DECODER(level_zero_devices_list);
DECODER(level_zero_devices_listed); /* the row's stream is the parent, if they have one */
DECODER(level_zero_context_created);
DECODER(level_zero_default_context_told);
DECODER(level_zero_queue_created); /* at: where it was written. Also for an immediate list. */
DECODER(level_zero_list_created);  /* at: where it was written; the list that it copies, or 0 */
DECODER(level_zero_list_reset);
void level_zero_number_list(const struct invocation *invocation); /* if it was made unseen */
DECODER(level_zero_fence_created);
DECODER(level_zero_place_destroy); /* a queue, list or fence */

/* lists.c */
void level_zero_list_begin(uint64_t handle, uint64_t original); /* empty, if the original is 0 */
void level_zero_list_add(const struct invocation *invocation, const struct function *function);
void level_zero_list_forget(uint64_t handle);
DECODER(level_zero_command_id_told);
DECODER(level_zero_kernels_changed);
DECODER(level_zero_lists_execute);

/* graphs.c */
extern HIDDEN struct captures level_zero_captures;
bool level_zero_is_captured(uint64_t stream);
DECODER(level_zero_capture_begun); /* at: the graph that it fills, or 0 */
DECODER(level_zero_graph_told);
DECODER(level_zero_capture_paused);
DECODER(level_zero_capture_resumed);
DECODER(level_zero_capture_ended); /* at: where the graph was written */
DECODER(level_zero_appended);
DECODER(level_zero_deferred);
DECODER(level_zero_graph_instantiated); /* at: where it was written */
DECODER(level_zero_graph_launch);
DECODER(level_zero_graph_destroy);

/* identity.c */
void level_zero_identify(const struct invocation *invocation, uint64_t ordinal, uint64_t device);

/* tables.c */
DECODER(level_zero_table_filled);
DECODER(level_zero_extension_found);

/* kernels.c */
uint64_t level_zero_kernel_name(uint64_t handle);
DECODER(level_zero_kernel_created);
DECODER(level_zero_kernel_destroy);
DECODER(level_zero_group_size_set);
DECODER(level_zero_launch); /* at: the group counts, unless they are the device's to read */
DECODER(level_zero_launch_by_value);

/* memory.c */
DECODER(level_zero_copy_region);
DECODER(level_zero_physical_create);
DECODER(level_zero_physical_created);
DECODER(level_zero_image_created);
DECODER(level_zero_view_created);
DECODER(level_zero_image_destroy);
DECODER(level_zero_image_copy); /* at: destination and source (0 for an image), image, region */
