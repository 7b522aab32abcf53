/* Turns the program's texts into labels. One that is known costs no lock. */
#pragma once

#include <string.h>

#include "hooks/annotator.h"

#define RECENT_LABEL_BITS 12

/* By the address at which the text was last seen. That may hold another text by now. */
extern HIDDEN label _Atomic recent_labels[1 << RECENT_LABEL_BITS];

label label_find_by_text(const char *text, label _Atomic *recent);

ALWAYS_INLINE label label_find(const char *text)
{
    text = text ? text : "";
    label _Atomic *recent = &recent_labels[slot_of((uintptr_t)text, RECENT_LABEL_BITS)];
    /* Acquire: the label is whole. Pairs with label_find_by_text(). */
    label name = atomic_load_explicit(recent, memory_order_acquire);
    return LIKELY(name && strcmp(name->text, text) == 0) ? name : label_find_by_text(text, recent);
}
