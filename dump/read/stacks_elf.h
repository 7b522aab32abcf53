/* The little of ELF that is read inside the host, where libelf's heap is not to be had. */
#pragma once

#include <elf.h>

#include "buffer/pages.h"

/* Each replaces what the vector held, and leaves it empty for a file that is damaged. */
void elf_read_sections(int fd, struct vector *sections);

/* A NUL follows the bytes, and is not counted. */
void elf_read_section(int fd, const struct vector *sections, size_t number, struct vector *bytes);

/* The number of the first section of this type, or 0. */
size_t elf_find_section(const struct vector *sections, uint32_t type);
