/* What a flight recorder deletes to stay within its bound. */
#include "dump/write/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/support.h"

static int remove_file(void *folder, const char *name)
{
    return folder_remove_file(folder, name);
}

static void old_rows_are_not_deleted_for_a_chunk_that_cannot_fit(void **state)
{
    static char zeroes[MIB];
    char path[] = "/tmp/acceltap-writer-XXXXXX";
    struct folder folder;
    struct writer writer;
    struct process process = {.max_size = MIB, .keep = KEEP_LAST};
    struct vector chunk = {zeroes, .size = MIB / 8};
    assert_int_equal(folder_adopt(&folder, mkdtemp(path)), 0);
    assert_int_equal(writer_create(&writer, &folder, &process), 0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(writer_add_chunk(&writer, &chunk, (struct name_list){zeroes, 0}), 0);
    assert_int_equal(writer_add_chunk(&writer, &chunk, (struct name_list){zeroes, MIB}), -ERANGE);
    int64_t oldest_size = folder_file_size(&folder, "trace.1.msgpack");
    writer_free(&writer);
    folder_each(&folder, remove_file, &folder);
    rmdir(path);
    assert_true(oldest_size > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_rows_are_not_deleted_for_a_chunk_that_cannot_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
