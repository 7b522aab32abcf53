/* samples.csv: reading it when it is damaged, and writing it within its bound. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/unit/support.h"
#include "tools/sample/sheet.h"

#define HEADER SAMPLES_HEADER "\n"
#define ROW(time) #time ",0,,power_w,1,cuda\n"

static struct trace trace;

static int make_folder(void **state)
{
    char path[] = "/tmp/acceltap-samples-XXXXXX";
    trace = (struct trace){.file = TRACE_FILE};
    return mkdtemp(path) ? folder_adopt(&trace.folder, path) : -1;
}

static int remove_folder(void **state)
{
    folder_remove_file(&trace.folder, SAMPLES_FILE);
    return rmdir(trace.folder.path);
}

static void put(const char *bytes, size_t size)
{
    int fd = folder_open_file(&trace.folder, SAMPLES_FILE, O_WRONLY | O_CREAT | O_TRUNC);
    assert_int_equal(file_write(fd, bytes, size), 0);
    close(fd);
}

static void write_again(void *rows, const struct sample *sample)
{
    sheet_row(rows, sample);
}

static void assert_holds(const char *expected)
{
    OUT_STRING(rows, 1024);
    samples_each(&trace, write_again, &rows);
    assert_string_equal(out_string(&rows), expected);
}

#define ASSERT_READS(text, expected) (put(text, sizeof(text) - 1), assert_holds(expected))

struct census {
    uint64_t count, first_ns, last_ns;
};

static void count_in_order(void *context, const struct sample *sample)
{
    struct census *census = context;
    assert_true(sample->time_ns >= census->last_ns && sample->metric < SAMPLE_METRIC_COUNT);
    if (!census->count++)
        census->first_ns = sample->time_ns;
    census->last_ns = sample->time_ns;
}

static struct census take_census(void)
{
    struct census census = {0};
    samples_each(&trace, count_in_order, &census);
    return census;
}

static void every_field_is_read(void **state)
{
#define ROWS "0,3,1,frequency_mhz,1980,hip\n5,0,,temperature_c,-2.5,opencl\n" ROW(5)
    assert_holds("");
    ASSERT_READS(HEADER ROWS, ROWS);
    memcpy(trace.file, "copy.msgpack", sizeof("copy.msgpack"));
    assert_holds("");
}

static void columns_are_found_by_name(void **state)
{
    ASSERT_READS("api,more,value,metric,die,device,time_ns\r\ncuda,x,1,power_w,,0,7\r\n", ROW(7));
    ASSERT_READS("time_ns,device,die,metric,value\n7,0,,power_w,1\n", "7,0,,power_w,1,\n");
    ASSERT_READS("time_ns,dev#ce,die,metric,value,api\n" ROW(7), ROW(7));
}

static void a_damaged_line_costs_only_itself(void **state)
{
    static const char *const lines[] = {"",
                                        "2,0,,power_w,1",
                                        "2,0,,power_w,1,cuda,",
                                        "-2,0,,power_w,1,cuda",
                                        "2,,,power_w,1,cuda",
                                        "2,0,x,power_w,1,cuda",
                                        "2,0,,voltage,1,cuda",
                                        "2,0,,power_w,,cuda",
                                        "2,0,,power_w,1x,cuda",
                                        "2,0,,power_w,nan,cuda",
                                        "2,0,,power_w,1e999,cuda",
                                        "2,99999999999999999999,,power_w,1,cuda",
                                        ",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,",
                                        SAMPLES_HEADER};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        OUT_STRING(text, 256);
        out_format(&text, HEADER ROW(1) "%s\n" ROW(3), lines[i]);
        put(text.data, text.size);
        assert_holds(ROW(1) ROW(3));
    }
    ASSERT_READS(HEADER ROW(1) "2,0,,power_w,1,cu\0a\n" ROW(3) "4,0,,power_w,1,cu", ROW(1) ROW(3));
    static char huge[100000];
    int size = snprintf(huge, sizeof(huge), HEADER "2,0,,power_w,1,%090000d\n" ROW(3), 0);
    put(huge, (size_t)size);
    assert_holds(ROW(3));
}

static void a_time_out_of_order_costs_only_its_row(void **state)
{
    ASSERT_READS(HEADER ROW(10) ROW(920) ROW(30) ROW(40), ROW(10) ROW(30) ROW(40));
    ASSERT_READS(HEADER ROW(10) ROW(20) ROW(3) ROW(40), ROW(10) ROW(20) ROW(40));
}

static void random_damage_leaves_most_rows_in_order(void **state)
{
    uint64_t seed = random_seed();
    for (int attempt = 0; attempt < 500; attempt++) {
        OUT_STRING(text, 8192);
        out_text(&text, HEADER);
        for (int i = 0; i < 200; i++)
            out_format(&text, "%d,0,,power_w,1,cuda\n", 1000 + i);
        text.data[random_below(&seed, text.size)] = (char)random_next(&seed);
        put(text.data, text.size);
        assert_in_range(take_census().count, 198, 200);
    }
}

static int append(struct sheet *sheet, uint64_t time_ns)
{
    OUT_STRING(rows, 128);
    sheet_row(&rows, &(struct sample){time_ns, "cuda", 0, NOT_KNOWN, METRIC_POWER, 1});
    return sheet_append(sheet, &rows);
}

static void a_cut_file_is_continued(void **state)
{
    struct sheet sheet = {trace.folder, .fd = -1};
    ASSERT_READS(HEADER ROW(1) "2,0,,pow", ROW(1));
    assert_int_equal(append(&sheet, 3), 0);
    sheet_close(&sheet);
    assert_holds(ROW(1) ROW(3));
}

static void a_link_is_not_written_through(void **state)
{
    struct sheet sheet = {trace.folder, .fd = -1};
    int folder = folder_open(&trace.folder, O_PATH);
    assert_int_equal(symlinkat("elsewhere", folder, SAMPLES_FILE), 0);
    close(folder);
    assert_int_equal(append(&sheet, 3), -ELOOP);
}

/* A value that changes at each reading, ten times a second. */
static struct census run_for(uint64_t seconds, uint64_t max_size, enum keep keep, uint64_t most)
{
    const uint64_t interval_ns = 100000000;
    struct sheet sheet = {trace.folder, max_size, keep, .fd = -1};
    for (uint64_t ns = 0; ns <= seconds * 1000000000;) {
        append(&sheet, ns);
        ns += GREATER(interval_ns, sheet_spacing_ns(&sheet, interval_ns));
        assert_in_range(sheet.size, 1, most);
    }
    assert_int_equal(folder_file_size(&trace.folder, SAMPLES_FILE), sheet.size);
    sheet_close(&sheet);
    return take_census();
}

static void a_long_run_is_thinned_and_covered_to_its_end(void **state)
{
    assert_near(run_for(86400, 4 * MIB, KEEP_FIRST, 512 * KIB).last_ns / 1000000000, 86400, 60);
}

static void the_first_rows_are_kept_at_the_bound(void **state)
{
    struct census census = run_for(86400, 64 * KIB, KEEP_FIRST, 8 * KIB);
    assert_int_equal(census.first_ns, 0);
    assert_in_range(census.count, 200, 400);
}

static void a_flight_recorder_keeps_each_of_the_last_rows(void **state)
{
    struct census census = run_for(3600, MIB, KEEP_LAST, 128 * KIB);
    assert_int_equal(census.last_ns, 3600000000000);
    assert_int_equal((census.last_ns - census.first_ns) / 100000000 + 1, census.count);
    assert_in_range(census.count, 1800, 4000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_field_is_read),
        TEST(columns_are_found_by_name),
        TEST(a_damaged_line_costs_only_itself),
        TEST(a_time_out_of_order_costs_only_its_row),
        TEST(random_damage_leaves_most_rows_in_order),
        TEST(a_cut_file_is_continued),
        TEST(a_link_is_not_written_through),
        TEST(a_long_run_is_thinned_and_covered_to_its_end),
        TEST(the_first_rows_are_kept_at_the_bound),
        TEST(a_flight_recorder_keeps_each_of_the_last_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
