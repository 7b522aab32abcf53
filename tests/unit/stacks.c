/* Tests the texts of stacks, the naming of frames from damaged files, and records with a stack. */
#include "dump/read/stacks.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "dump/format/codec.h"
#include "tests/recording.h"
#include "tests/unit/support.h"

static struct trace trace;

/* Gives the trace one module and one stack. */
static void describe(const char *module, const char *stack)
{
    trace_free(&trace);
    trace = (struct trace){0};
    uint32_t offsets[] = {0, 1, 0, (uint32_t)strlen(module) + 2};
    assert_false(vector_append(&trace.text, "", 1) ||
                 vector_append(&trace.text, module, strlen(module) + 1) ||
                 vector_append(&trace.text, stack, strlen(stack) + 1) ||
                 vector_append(&trace.modules, offsets, 2 * sizeof(*offsets)) ||
                 vector_append(&trace.stacks, offsets + 2, 2 * sizeof(*offsets)));
}

static void the_deepest_native_stack_fits_a_name_and_comes_back(void **state)
{
    uint64_t frames[STACK_DEPTH];
    OUT_STRING(text, NAME_MAX_LENGTH + 1);
    for (uint64_t i = 0; i < NATIVE_DEPTH; i++)
        stack_write_frame(&text, UINT64_MAX - i);
    assert_int_equal(text.error, 0);
    describe("", out_string(&text));
    assert_int_equal(stack_read(&trace, 1, frames), NATIVE_DEPTH);
    for (uint64_t i = 0; i < NATIVE_DEPTH; i++)
        assert_int_equal(frames[i], UINT64_MAX - i);
    assert_int_equal(stack_read(&trace, 2, frames), 0);
}

static void a_stack_is_read_up_to_the_depth(void **state)
{
    uint64_t frames[STACK_DEPTH];
    OUT_STRING(text, NAME_MAX_LENGTH + 1);
    for (uint64_t i = 0; i < STACK_DEPTH + 1; i++)
        stack_write_frame(&text, frame_at(1, i));
    describe("", out_string(&text));
    assert_int_equal(stack_read(&trace, 1, frames), STACK_DEPTH);
}

static void a_stack_is_read_up_to_its_damage(void **state)
{
    const char *const damaged[] = {"1:2f 3", "1:2f 3:", "1:2f 10000:1", "1:2f 1:1000000000000",
                                   "1:2f,1:1"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        uint64_t frames[STACK_DEPTH];
        describe("", damaged[i]);
        assert_int_equal(stack_read(&trace, 1, frames), 1);
        assert_int_equal(frames[0], frame_at(1, 0x2f));
    }
}

static void a_build_id_is_found_among_notes_unless_it_is_cut(void **state)
{
    const uint32_t gnu = 'G' | 'N' << 8 | 'U' << 16;
    const uint32_t notes[] = {4, 5, NT_GNU_ABI_TAG,  gnu, 0,         0,
                              4, 4, NT_GNU_BUILD_ID, gnu, 0xf00a0b01};
    OUT_STRING(identity, 64);
    for (size_t size = 0; size < sizeof(notes); size++)
        assert_false(identity_from_notes(&identity, (const char *)notes, size, 4));
    assert_true(identity_from_notes(&identity, (const char *)notes, sizeof(notes), 4));
    assert_string_equal(out_string(&identity), "010b0af0");
}

struct tiny_elf {
    Elf64_Ehdr header;
    Elf64_Shdr sections[4];
    Elf64_Sym symbols[2];
    uint32_t note[5];
    char strings[36];
};

#define SECTION(type, member, link)                                                                \
    {                                                                                              \
        .sh_type = (type), .sh_offset = offsetof(struct tiny_elf, member),                         \
        .sh_size = sizeof(((struct tiny_elf *)0)->member), .sh_link = (link)                       \
    }

static const struct tiny_elf tiny = {
    .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64},
               .e_shoff = offsetof(struct tiny_elf, sections),
               .e_shnum = 4,
               .e_shstrndx = 2},
    .sections = {{0},
                 SECTION(SHT_SYMTAB, symbols, 2),
                 SECTION(SHT_STRTAB, strings, 0),
                 SECTION(SHT_NOTE, note, 0)},
    .symbols = {{0},
                {.st_name = 1, .st_info = STT_FUNC, .st_shndx = 1, .st_value = 16, .st_size = 8}},
    .note = {4, 4, NT_GNU_BUILD_ID, 'G' | 'N' << 8 | 'U' << 16, 0x04030201},
    .strings = "\0_ZN4shop5countEi\0.gnu_debuglink",
};

static void only_frames_inside_a_function_get_its_name_however_the_file_is_damaged(void **state)
{
    struct folder folder;
    scratch_create(&folder);
    int fd = folder_open_file(&folder, "tiny", O_WRONLY | O_CREAT | O_EXCL);
    OUT_STRING(module, MESSAGE_SIZE);
    out_format(&module, "01020304 %s/tiny", folder.path);
    describe(out_string(&module), "1:f 1:10 1:17 1:18 2:10");
    uint64_t seed = random_seed();
    for (int round = 0; round < 3000; round++) {
        struct tiny_elf file = tiny;
        for (int i = 0; i < round % 4; i++)
            ((char *)&file)[random_below(&seed, sizeof(file))] = (char)random_wide(&seed, 8);
        assert_int_equal(pwrite(fd, &file, sizeof(file), 0), sizeof(file));
        struct frame_names names;
        assert_int_equal(frame_names_load(&names, &trace), 0);
        assert_string_equal(frame_name(&names, frame_at(2, 16)), "");
        for (uint64_t offset = 15; offset <= 24 && round % 4 == 0; offset++)
            assert_string_equal(frame_name(&names, frame_at(1, offset)),
                                offset == 16 || offset == 23 ? "shop::count" : "");
        frame_names_free(&names);
    }
    close(fd);
    scratch_remove(&folder);
}

static void a_stack_is_packed_with_its_call_and_changes_no_total(void **state)
{
    static uint64_t words[2][CODEC_UNPACKED_MAX];
    static uint64_t unpacked[CODEC_UNPACKED_MAX];
    static uint8_t bytes[CODEC_PACKED_MAX(RING_WORDS)];
    size_t counts[2] = {0};
    uint64_t seed = random_seed();
    while (counts[1] < RING_FULL) {
        struct call call = {.function = 1 + random_below(&seed, 40)};
        uint64_t duration = random_wide(&seed, 11);
        if (random_below(&seed, 2))
            call_set(&call, FIELD_BYTES, random_wide(&seed, 40));
        if (random_below(&seed, 10) == 0)
            call_flag(&call, FLAG_FAILED);
        counts[0] += record_write(words[0] + counts[0], &call, duration);
        if (random_below(&seed, 10))
            call_set(&call, FIELD_STACK, random_wide(&seed, 9));
        counts[1] += record_write(words[1] + counts[1], &call, duration);
    }
    struct records back;
    size_t size = codec_pack((struct records){words[1], counts[1]}, bytes).size;
    assert_int_equal(codec_unpack(bytes, size, unpacked, &back), 0);
    assert_int_equal(back.count, counts[1]);
    assert_memory_equal(back.words, words[1], counts[1] * sizeof(uint64_t));

    struct tally without;
    struct tally with;
    assert_false(tally_init(&without, NULL, RING_CELLS));
    assert_false(tally_init(&with, NULL, RING_CELLS));
    assert_int_equal(tally_fold(&without, (struct records){words[0], counts[0]}),
                     tally_fold(&with, back));
    assert_int_equal(without.cells->last, with.cells->last);
    for (size_t i = 1; i <= with.cells->last; i++) {
        const struct tally_cell *cell = &with.cells->cell[i];
        uint16_t other = tally_row(&without, cell_function(cell))[cell_part(cell)];
        assert_memory_equal(cell->words, without.cells->cell[other].words, sizeof(cell->words));
    }
    tally_free(&without);
    tally_free(&with);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deepest_native_stack_fits_a_name_and_comes_back),
        cmocka_unit_test(a_stack_is_read_up_to_the_depth),
        cmocka_unit_test(a_stack_is_read_up_to_its_damage),
        cmocka_unit_test(a_build_id_is_found_among_notes_unless_it_is_cut),
        cmocka_unit_test(only_frames_inside_a_function_get_its_name_however_the_file_is_damaged),
        cmocka_unit_test(a_stack_is_packed_with_its_call_and_changes_no_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
