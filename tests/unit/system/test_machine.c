#include "support/harness.h"
#include "system/machine.h"

#define ARM_CORE(implementer, part)                                                                \
    "processor\t: 0\nCPU implementer\t: " #implementer "\nCPU architecture: 8\nCPU part\t: " #part \
    "\nCPU revision\t: 0\n\n"

static void assert_model(const char *cpuinfo, const char *expected)
{
    AUTO_FREE char *model = cpu_model_in(cpuinfo);
    assert_string_equal(model, expected);
}

TEST(the_model_is_the_kernels_where_it_names_one)
{
    assert_model("model\t\t: 1\nmodel name\t: AMD EPYC 7B13\nstepping\t: 0\n", "AMD EPYC 7B13");
    assert_model("", "");
    assert_model("CPU implementer\t: 0x41\n", "");
}

TEST(each_kind_of_arm_core_is_named_once)
{
    assert_model(ARM_CORE(0x41, 0xd0c) ARM_CORE(0x41, 0xd0c), "ARM Neoverse-N1");
    assert_model(ARM_CORE(0x41, 0xd05) ARM_CORE(0x41, 0xd0b) ARM_CORE(0x41, 0xd05),
                 "ARM Cortex-A55 + ARM Cortex-A76");
    assert_model(ARM_CORE(0x48, 0xd40), "implementer 0x48, part 0xd40");
}

TEST(the_kernels_version_is_the_upstream_one)
{
    assert_int_equal(kernel_version_in("6.1.25-37.47.amzn2023.x86_64", "#1 SMP"),
                     KERNEL_VERSION(6, 1, 25));
    assert_int_equal(kernel_version_in("6.1.0-22-amd64", "#1 SMP Debian 6.1.94-1 (2024-06-21)"),
                     KERNEL_VERSION(6, 1, 94));
    assert_int_equal(kernel_version_in("6.12-rc1", "#1"), KERNEL_VERSION(6, 12, 0));
}
