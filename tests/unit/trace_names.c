/* Tests that roles and a process's facts are read as written, and guessed only where absent. */
#include "dump/read/trace.h"
#include "tests/unit/support.h"

/* The map of the one framed object in `bytes`. */
static const msgpack_object *unpack(msgpack_unpacked *unpacked, const struct vector *bytes)
{
    msgpack_unpacked_init(unpacked);
    assert_int_equal(msgpack_unpack_next(unpacked, bytes->data, bytes->size, NULL),
                     MSGPACK_UNPACK_SUCCESS);
    return object_item(&unpacked->data, 3);
}

static void a_role_is_guessed_only_where_the_trace_has_none(void **state)
{
    uint32_t guessed = names_add(NAME_FUNCTION, CATEGORY_MEMORY, "test aFree");
    uint32_t other =
        names_add(NAME_FUNCTION, CATEGORY_MEMORY | NAME_FACTS(ROLE_OTHER, 0), "test bFree");
    uint32_t later =
        names_add(NAME_FUNCTION, CATEGORY_MEMORY | NAME_FACTS(ROLE_COUNT, 0), "test cFree");
    uint32_t copy = names_add(
        NAME_FUNCTION,
        NAME_WITHOUT_STATUS | NAME_FACTS(ROLE_COPY, TRAIT_ASYNC | TRAIT_TIMED_BY_EVENTS), "test d");
    struct vector bytes = {0};
    msgpack_unpacked unpacked;
    static struct trace trace;
    assert_int_equal(format_write_names(&bytes, names_list()), 0);
    assert_int_equal(trace_read_names(&trace, unpack(&unpacked, &bytes)), 0);

    assert_int_equal(trace_function(&trace, guessed).role, ROLE_FREE);
    assert_int_equal(trace_function(&trace, other).role, ROLE_OTHER);
    assert_int_equal(trace_function(&trace, later).role, ROLE_OTHER);
    assert_int_equal(trace_function(&trace, copy).role, ROLE_COPY);
    assert_int_equal(trace_function(&trace, copy).traits, TRAIT_ASYNC | TRAIT_TIMED_BY_EVENTS);
    assert_int_equal(trace_function(&trace, copy).flags, FLAG_NO_STATUS);
    msgpack_unpacked_destroy(&unpacked);
    vector_free(&bytes);
    trace_free(&trace);
}

/* `recover` writes the process of an older trace again, and must not give it facts. */
static void a_process_keeps_its_facts_or_their_absence(void **state)
{
    static const struct process written[] = {{.cores = 12, .has_facts = true},
                                             {.cores = NOT_KNOWN}};
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        struct vector bytes = {0};
        msgpack_unpacked unpacked;
        struct process process = {0};
        assert_int_equal(format_write_process(&bytes, &written[i]), 0);
        format_read_process(unpack(&unpacked, &bytes), &process);
        assert_int_equal(process.cores, written[i].cores);
        assert_int_equal(process.has_facts, written[i].has_facts);
        msgpack_unpacked_destroy(&unpacked);
        vector_free(&bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_role_is_guessed_only_where_the_trace_has_none),
        cmocka_unit_test(a_process_keeps_its_facts_or_their_absence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
