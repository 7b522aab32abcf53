/* Copies each frame's names and line at once, so that they outlast the code and a kill. */
#include "preload/stacks/script_frames.h"

#include "dump/read/stacks.h"
#include "preload/base/stack_bounds.h"

/* The rest of the ids are left to libraries. */
#define SCRIPT_MODULE_LIMIT (MODULE_LIMIT - 4096)

static bool read_directly(const struct python_memory *memory, void *to, uintptr_t from, size_t size)
{
    memcpy(to, (const void *)from, size);
    return true;
}

/* 0 for a frame without a line. Without room for its names, it has no module. */
static uint64_t name_frame(const struct python_memory *memory, const struct python_frame *frame,
                           bool *is_nameless)
{
    static _Atomic uint32_t highest;
    uint32_t line = python_frame_line(memory, frame);
    OUT_STRING(text, NAME_MAX_LENGTH + 1);
    OUT_STRING(function, 512);
    if (!line || !python_frame_function(memory, frame, &function))
        return 0;
    out_format(&text, SCRIPT_PREFIX "%s", out_string(&function));
    for (char *space = text.data; (space = memchr(space, ' ', text.size - (space - text.data)));)
        *space = '_';
    out_text(&text, " ");
    if (!python_frame_file(memory, frame, &text))
        return 0;
    const struct name *name = atomic_load(&highest) < SCRIPT_MODULE_LIMIT
                                  ? names_keep(NAME_MODULE, CATEGORY_OTHER, out_string(&text))
                                  : names_find(NAME_MODULE, out_string(&text));
    *is_nameless |= !name;
    if (name && name->id > atomic_load(&highest))
        atomic_store(&highest, name->id);
    return name ? frame_at(name->id, line) : 0;
}

void script_frames_read(struct script_frames *script, uintptr_t top)
{
    const struct python_layout *layout = &interpreter.layout;
    const struct python_memory memory = {layout, read_directly};
    /* Before 3.12, the records of the calls from C are a list of their own on the C stack. */
    struct stack_bounds bounds = stack_bounds_of_thread();
    uintptr_t c_call = layout->c_call && layout->minor < 12
                           ? python_word((const void *)interpreter_known_state, layout->c_call)
                           : 0;
    size_t placed = script->count = 0;
    bool is_nameless = false;
    for (unsigned left = 2 * PYTHON_DEPTH; top && left && script->count < PYTHON_DEPTH; left--) {
        struct python_frame frame;
        python_frame_read(&memory, top, &frame);
        uint64_t named = frame.is_shim ? 0 : name_frame(&memory, &frame, &is_nameless);
        script->frames[script->count] = named;
        script->count += named != 0;
        for (; (frame.is_shim || frame.is_entry) && placed < script->count; placed++)
            script->places[placed] = frame.is_shim ? top : c_call;
        if (frame.is_entry && c_call)
            c_call = stack_bounds_read(&bounds, c_call + (layout->minor == 10 ? 8 : 16));
        top = frame.previous;
    }
    for (; placed < script->count; placed++)
        script->places[placed] = UINTPTR_MAX;
    script->is_cut = top;
    /* The frames around one that is missing would point to the wrong line. */
    if (is_nameless) {
        script->count = 0;
        names_add(NAME_UNSEEN, CATEGORY_OTHER,
                  "the lines of Python of some calls: there is no room for more functions");
    }
}
