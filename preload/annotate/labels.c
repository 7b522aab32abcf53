/* Learns labels on the slow path, where no signal handler can leave the names locked. */
#include "preload/annotate/labels.h"

#include "preload/annotate/annotations.h"
#include "preload/base/lifecycle.h"
#include "preload/base/slow_path.h"
#include "preload/session/config.h"
#include "preload/session/session.h"

label _Atomic recent_labels[1 << RECENT_LABEL_BITS];

struct lesson {
    const char *text;
    label name;
};

static void learn_on_slow_path(void *argument)
{
    struct lesson *lesson = argument;
    lifecycle_ensure_started();
    if (config.options.level == LEVEL_OFF)
        return;
    lesson->name = names_keep(NAME_LABEL, CATEGORY_OTHER, lesson->text);
    if (atomic_load(&session->is_open))
        session_catch_up();
}

label label_find_by_text(const char *text, label _Atomic *recent)
{
    struct lesson lesson = {text, names_find(NAME_LABEL, text)};
    if (UNLIKELY(!lesson.name) && !annotation_is_off())
        slow_path_run(learn_on_slow_path, &lesson);
    atomic_store_explicit(recent, lesson.name, memory_order_release);
    return lesson.name;
}

label annotation_label(const char *text)
{
    return label_find(text);
}
