/* A trace's samples.csv: what its devices' clocks, power and temperature were. */
#pragma once

#include "dump/read/devices.h"

#define SAMPLES_HEADER "time_ns,device,die,metric,value,api"

enum sample_metric { METRIC_FREQUENCY, METRIC_POWER, METRIC_TEMPERATURE, SAMPLE_METRIC_COUNT };

extern const char *const metric_names[SAMPLE_METRIC_COUNT];

struct sample {
    uint64_t time_ns; /* since the trace's origin */
    char api[DEVICE_API_SIZE];
    uint64_t device;
    uint64_t die; /* NOT_KNOWN if the device has none */
    enum sample_metric metric;
    double value; /* in MHz, watts or degrees Celsius */
};

/* Visits the samples in order of time. A missing file has none, and a damaged line is skipped
 * aloud. */
void samples_each(const struct trace *trace,
                  void (*visit)(void *context, const struct sample *sample), void *context);

/* The same for the rows past `offset`, which it moves on. Of many, it takes only the latest. */
void samples_since(const struct folder *trace, uint64_t *offset,
                   void (*visit)(void *context, const struct sample *sample), void *context);
