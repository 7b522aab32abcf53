/* The formats of `export` besides CSV. Each returns an error in reading; `progress` may be null. */
#pragma once

#include "dump/results/results.h"

records_writer perfetto_write;
records_writer chrome_write;
records_writer folded_write;
