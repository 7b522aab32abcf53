/* Explains a run in which nothing was recorded. */
#pragma once

/* The likely cause, as a clause. */
const char *silence_cause(const char *command);
