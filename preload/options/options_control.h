/* The parsers of the options that decide what is recorded. A refused value changes nothing. */
#pragma once

#include "preload/options/options.h"

bool option_parse_start(struct options *options, struct value value);
bool option_parse_delay(struct options *options, struct value value);
bool option_parse_duration(struct options *options, struct value value);
bool option_parse_include(struct options *options, struct value value);
bool option_parse_exclude(struct options *options, struct value value);
bool option_parse_categories(struct options *options, struct value value);
bool option_parse_devices(struct options *options, struct value value);
bool option_parse_models(struct options *options, struct value value);
bool option_parse_step_mark(struct options *options, struct value value);
bool option_parse_steps(struct options *options, struct value value);
