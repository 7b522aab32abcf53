/* What the assembly and the C must agree on. */
#pragma once

#define SITE_LIMIT 16384
#define SITE_SIZE 32
#define SITE_ATTENTION_AT 2
#define SITE_GETTER_AT 5
#define SITE_REAL_AT 8
#define STUB_SIZE 16

#define SWITCHES_ATTENTION_AT 2
#define SKIP_OTHER 1
#define RECORDER_GETTERS_AT 8

/* The room that a trampoline makes for a struct frame. */
#define FRAME_SIZE 768
