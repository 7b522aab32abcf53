/* The entry point of code that tests place in a program, a linked library or an opened module. */
#pragma once

void module_run(void);
