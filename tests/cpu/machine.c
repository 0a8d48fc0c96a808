/* The limits of control groups, read from a made-up tree. */
#include "base/machine.h"

#include "tests/support/support.h"

#include <math.h>
#include <sys/stat.h>

static void make_folders(const char *const *paths)
{
    for (; *paths; paths++)
        ck_assert_int_eq(mkdir(*paths, 0700), 0);
}

static double limit(enum resource resource)
{
    return cgroup_limit("membership", ".", resource);
}

START_TEST(version_2_takes_the_tightest_ancestor)
{
    make_folders((const char *[]){"a", "a/b", NULL});
    write_file("membership", "0::/a/b\n");
    write_file("a/b/cpu.max", "max 100000\n");
    write_file("a/cpu.max", "250000 100000\n");
    write_file("cpu.max", "800000 100000\n");
    write_file("a/b/memory.max", "1000\n");
    write_file("a/memory.max", "max\n");
    write_file("memory.max", "2000\n");
    ck_assert_double_eq(limit(RESOURCE_CPUS), 2.5);
    ck_assert_double_eq(limit(RESOURCE_MEMORY), 1000);
}
END_TEST

START_TEST(version_1_group_may_be_mounted_as_the_root)
{
    make_folders((const char *[]){"cpu", "cpu/other", "memory", NULL});
    write_file("membership", "5:cpuset:/other\n4:memory:/docker/f0\n3:cpuacct,cpu:/docker/f0\n");
    write_file("cpu/cpu.cfs_quota_us", "150000\n");
    write_file("cpu/cpu.cfs_period_us", "50000\n");
    write_file("cpu/other/cpu.cfs_quota_us", "1000\n");
    write_file("memory/memory.limit_in_bytes", "8589934592\n");
    ck_assert_double_eq(limit(RESOURCE_CPUS), 3);
    ck_assert_double_eq(limit(RESOURCE_MEMORY), 8589934592.0);
}
END_TEST

START_TEST(no_limit_is_infinite)
{
    ck_assert(isinf(limit(RESOURCE_MEMORY)));
    make_folders((const char *[]){"cpu", NULL});
    write_file("membership", "nonsense\n1:cpu:/\n0::/\n");
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    ck_assert(isinf(limit(RESOURCE_CPUS)));
    ck_assert(isinf(limit(RESOURCE_MEMORY)));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, version_2_takes_the_tightest_ancestor);
    tcase_add_test(tests, version_1_group_may_be_mounted_as_the_root);
    tcase_add_test(tests, no_limit_is_infinite);
}
