/* Finds the CUPTI that belongs to the program's own CUDA. */
#pragma once

#include "buffer/base.h"

/* An address in it, or 0. It stays loaded. `major` is the newest release that the driver serves. */
uintptr_t cupti_search_open(unsigned major);
