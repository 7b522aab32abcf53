/* What the fuzz targets share. */
#pragma once

#include "tests/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An empty folder on first use, which is removed at exit. */
struct folder *fuzz_folder(void);

/* Returns a descriptor for an empty file. */
int fuzz_file(const struct folder *folder, const char *name);

/*
 * Makes one output of `report` or `export` from the trace, if it can be read at all. With a hash of
 * the input for `choice`, the mutations of any input reach every output, and a failure repeats.
 */
void fuzz_read(const struct folder *folder, uint64_t choice);

/* For the checks' own loops, whose comparisons would only slow the fuzzer and mislead it. */
#define NOT_TRACED __attribute__((no_sanitize("coverage")))

/* Requires text that has no control character but the line feed. */
static inline NOT_TRACED void require_printable(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        bool is_c1 = i && (unsigned char)text[i - 1] == 0xc2 && byte < 0xa0;
        if ((byte < ' ' && byte != '\n') || byte == 0x7f || is_c1)
            require(false, "escaping for a terminal");
    }
}

/*
 * Live files are large and mostly zero, so an input for them is a list of patches, each followed by
 * its words. A file is as long as its furthest patch.
 */
struct patch {
    uint16_t word;
    uint8_t file;
    uint8_t count;
};

static const char *const patch_files[] = {LIVE_CONTROL, LIVE_RING_PREFIX "0", LIVE_RING_PREFIX "1"};
