/* Adds and finds the same names in several threads, and in children, while the index grows. */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "buffer/lock.h"
#include "buffer/names.h"
#include "tests/unit/support.h"

enum { THREADS = 3, NAMES = 20000, CHILDREN = 10 };

static _Atomic unsigned added;
static _Atomic unsigned mistakes;

static uint32_t id_of(unsigned number, bool may_add)
{
    char text[32];
    (void)snprintf(text, sizeof(text), "name %u", number);
    const struct name *name =
        may_add ? names_keep(NAME_LABEL, CATEGORY_OTHER, text) : names_find(NAME_LABEL, text);
    return name ? name->id : 0;
}

static void *add_and_look_back(void *unused)
{
    for (unsigned i = 1; i <= NAMES; i++) {
        mistakes += id_of(i, true) != i || id_of((i + 1) / 2, false) != (i + 1) / 2;
        added = i;
    }
    return NULL;
}

/* It takes the index through a doubling, from wherever the fork stopped it. */
static int go_on_in_child(void)
{
    tables_lock_reset();
    unsigned known = added;
    for (unsigned i = 1; i <= known + 300; i++)
        if (!id_of(NAMES + i, true))
            return 1;
    for (unsigned i = 1; i <= known; i++)
        if (id_of(i, false) != i)
            return 1;
    return 0;
}

static void no_name_is_missed_or_doubled(void **state)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_and_look_back, NULL), 0);
    int children = 0;
    for (; children < CHILDREN && added < NAMES; children++)
        if (fork() == 0)
            _exit(go_on_in_child());
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int status = -1; children--;) {
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
    assert_int_equal(mistakes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_name_is_missed_or_doubled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
