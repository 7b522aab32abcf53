/* What each regular command list holds, and the calls that run such lists. */
#include "buffer/pages.h"
#include "hooks/level_zero/decoders.h"
#include "hooks/work_lists.h"

/* A launch whose kernel the program may change. */
struct command {
    uint64_t id;
    struct work_item item;
};

/* Level Zero lets only one thread at a time change a list, so there is no lock. */
struct changeable {
    struct vector commands;
    size_t searched; /* programs change commands in order, so a search begins here */
    uint64_t next_id;
    bool has_next;
    uint32_t list; /* of the commands, or 0 if it must be made anew */
};

static struct handle_map contents;    /* {the list of all its other commands} */
static struct handle_map changeables; /* {its struct changeable} */

static struct changeable *changeable_of(uint64_t handle)
{
    return (struct changeable *)handle_map_first(&changeables, handle);
}

static uint32_t list_of_commands(const struct changeable *changeable)
{
    uint32_t list = work_list_empty();
    VECTOR_EACH (const struct command, command, changeable->commands)
        list = work_list_join(list, work_list_of_item(command->item));
    return list;
}

static uint32_t contents_of(uint64_t handle)
{
    uint32_t list = (uint32_t)handle_map_first(&contents, handle);
    struct changeable *changeable = changeable_of(handle);
    if (LIKELY(!changeable))
        return list;
    if (!SHARED_LOAD(changeable->list))
        SHARED_STORE(changeable->list, list_of_commands(changeable));
    return work_list_join(list, SHARED_LOAD(changeable->list));
}

void level_zero_list_forget(uint64_t handle)
{
    struct handle_value known;
    handle_map_forget(&contents, handle);
    if (!changeable_of(handle) || !handle_map_release(&changeables, handle, &known))
        return;
    vector_free(&((struct changeable *)known.first)->commands);
    pages_unmap((void *)known.first, sizeof(struct changeable));
}

void level_zero_list_begin(uint64_t handle, uint64_t original)
{
    uint32_t list = original ? contents_of(original) : work_list_empty();
    level_zero_list_forget(handle);
    handle_map_create(&contents, handle, (struct handle_value){list, 0});
}

void level_zero_list_add(const struct invocation *invocation, const struct function *function)
{
    uint64_t handle = argument(invocation, 1);
    struct changeable *changeable = changeable_of(handle);
    if (LIKELY(!changeable) || !changeable->has_next || function->category != CATEGORY_LAUNCH) {
        work_list_append_call(&contents, handle, invocation->call, function->category);
        return;
    }
    struct command command = {changeable->next_id,
                              work_item_of_call(invocation->call, CATEGORY_LAUNCH)};
    changeable->has_next = false;
    changeable->list = 0;
    if (vector_append(&changeable->commands, &command, sizeof(command)))
        level_zero_list_forget(handle);
}

DECODER(level_zero_command_id_told)
{
    uint64_t handle = argument(invocation, 1);
    struct changeable *changeable = changeable_of(handle);
    if (!changeable && (changeable = pages_map(sizeof(*changeable))))
        handle_map_create(&changeables, handle, (struct handle_value){(uintptr_t)changeable, 0});
    if (!changeable)
        return;
    changeable->next_id = argument_written(invocation, 5);
    changeable->has_next = true;
}

static bool change_kernel(struct changeable *changeable, uint64_t id, uint64_t kernel)
{
    size_t count = changeable ? VECTOR_COUNT(changeable->commands, struct command) : 0;
    for (size_t left = count; left; left--) {
        struct command *command =
            VECTOR_ITEMS(changeable->commands, struct command) + changeable->searched;
        if (command->id == id) {
            command->item.kernel = level_zero_kernel_name(kernel);
            changeable->list = 0;
            return true;
        }
        changeable->searched = (changeable->searched + 1) % count;
    }
    return false;
}

DECODER(level_zero_kernels_changed)
{
    uint64_t handle = argument(invocation, 1);
    const uint64_t *ids = argument_pointer(invocation, 3);
    const uint64_t *kernels = argument_pointer(invocation, 4);
    for (uint32_t i = 0; ids && kernels && i < (uint32_t)argument(invocation, 2); i++)
        if (!change_kernel(changeable_of(handle), ids[i], kernels[i]))
            level_zero_list_forget(handle);
}

/* Before the call, since another thread may reset a list as soon as it has run. */
DECODER(level_zero_lists_execute)
{
    const uint64_t *handles = argument_pointer(invocation, 3);
    uint32_t all = 0;
    for (uint32_t i = 0; handles && i < (uint32_t)argument(invocation, 2); i++) {
        uint32_t list = contents_of(handles[i]);
        if (!list)
            list = work_list_of_item(
                work_item_unknown(invocation->call, "(a command list whose work is not known)"));
        if (!(all = i ? work_list_join(all, list) : list))
            return;
    }
    work_list_execute(invocation->call, all);
}
