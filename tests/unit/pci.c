/* A folder such as a driver has in sysfs tells a device's domain. */
#include "hooks/pci.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support.h"

static void a_domain_is_known_unless_several_have_the_address(void **state)
{
    static const char *const names[] = {"bind",         "0002:c1:00.0", "0003:c1:00.1",
                                        "0004:c1:01.0", "0005:00:00.0", "0006:00:00.0"};
    char folder[] = "/tmp/pci-XXXXXX";
    assert_non_null(mkdtemp(folder));
    int fd = open(folder, O_RDONLY);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(mkdirat(fd, names[i], 0700), 0);

    struct device_facts alone = {.bus = 0xc1};
    struct device_facts absent = {.bus = 0xc2};
    assert_true(pci_find_domain(folder, &alone) && alone.domain == 2);
    assert_true(pci_find_domain(folder, &absent) && absent.domain == 0);
    assert_false(pci_find_domain(folder, &(struct device_facts){0}));

    for (size_t i = 0; i < COUNT_OF(names); i++)
        unlinkat(fd, names[i], AT_REMOVEDIR);
    close(fd);
    rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_domain_is_known_unless_several_have_the_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
