/* Usage: planted_overruns FAULT SIZE. Uses vectors as the product does, then commits the fault. */
#include <stdlib.h>
#include <string.h>

#include "buffer/pages.h"

static void expect(bool condition)
{
    if (!condition)
        exit(3);
}

static void use_rightly(size_t size)
{
    struct vector vector = {0};
    for (size_t i = 0; i < size; i++) {
        char *byte = vector_grow(&vector, 1);
        expect(*byte == 0);
        *byte = 'x';
    }
    expect(vector.data);
    struct vector borrowed = {vector.data, .size = vector.size};
    vector_free(&borrowed);
    vector.size = 0;
    expect(vector.data[size - 1] == 'x');
    vector_grow(&vector, 1);
    const char *rest = vector_grow(&vector, 4 * size);
    expect(rest[size - 2] == 'x' && rest[size - 1] == 0 && rest[4 * size - 1] == 0);
    size_t capacity = vector.capacity;
    vector_free(&vector);
    char *pages = pages_map(capacity);
    memset(pages, 1, capacity);
    pages_unmap(pages, capacity);
}

int main(int argc, char **argv)
{
    const char *fault = argv[1];
    size_t size = strtoul(argv[2], NULL, 10);
    use_rightly(size);
    struct vector vector = {0};
    volatile char *bytes = vector_grow(&vector, size);
    if (strcmp(fault, "past_the_end") == 0)
        bytes[size] = 1;
    if (strcmp(fault, "left_from_before") == 0) {
        vector.size = 0;
        bytes = vector_grow(&vector, 1);
        return bytes[size - 1];
    }
    if (strcmp(fault, "after_a_move") == 0) {
        vector_grow(&vector, 4 * size);
        return bytes[0];
    }
    if (strcmp(fault, "past_pages") == 0) {
        bytes = pages_map(size);
        bytes[size] = 1;
    }
    return 0;
}
