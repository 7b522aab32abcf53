/* What the page draws over time. */
#pragma once

#include "dump/base/json.h"
#include "tools/stream/analysis.h"

extern const struct analyzer series_analyzer;

/* The object "series". It also needs the devices' busy times, as a page asks for them. */
void series_write(struct json *json, const struct analysis *analysis);

/* Its members on clocks, power and temperature. */
void series_write_samples(struct json *json, const struct analysis *analysis);
