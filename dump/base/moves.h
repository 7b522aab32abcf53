/* Finds a trace's folder again after it, or a folder above it, was renamed. */
#pragma once

#include "dump/base/files.h"

/*
 * Corrects the path of a folder that has a witness, and returns whether it could. Searches that
 * fail take at most a hundredth of the time.
 */
bool folder_find_again(struct folder *folder);
