#include <unistd.h>

#include "fake_machine.h"

#define GENERIC_ON(pmu_type, event) ((uint64_t)(pmu_type) << 32 | (event))

TEST(windows_names_are_the_kernels_generic_events_in_any_letter_case)
{
    FAKE_MACHINE(machine) = fake_skylake();
    static const struct {
        const char *name;
        uint64_t config;
    } expected[] = {
        {"TotalCycles", PERF_COUNT_HW_CPU_CYCLES},
        {"instructionretired", PERF_COUNT_HW_INSTRUCTIONS},
        {"UnhaltedReferenceCycles", PERF_COUNT_HW_REF_CPU_CYCLES},
        {"LLCMisses", PERF_COUNT_HW_CACHE_MISSES},
        {"BranchMispredictions", PERF_COUNT_HW_BRANCH_MISSES},
        {"6", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    };
    for (size_t i = 0; i < ARRAY_COUNT(expected); i++) {
        const struct pmu_encoding *encoding = find_encoding(&machine, expected[i].name);
        assert_int_equal(encoding->type, PERF_TYPE_HARDWARE);
        assert_int_equal(encoding->config, expected[i].config);
    }
    const struct pmu_event *cycles = find(&machine, "TotalCycles"), *other;
    assert_succeeds(pmu_catalog_find(machine.catalog, "cycles", &other));
    assert_true(pmu_events_equal(cycles, other));
    assert_succeeds(pmu_catalog_find(machine.catalog, "cycles:u", &other));
    assert_false(pmu_events_equal(cycles, other));
    assert_succeeds(pmu_event_check_interval(cycles, 4096));
    assert_fails(pmu_event_check_interval(cycles, 4095), "from 4096 to 2147483647");
    assert_fails(pmu_event_check_interval(cycles, 2147483648), "out of range");
}

TEST(the_last_level_cache_is_never_a_nearer_one_under_its_name)
{
    FAKE_MACHINE(amd) = fake_x86("AuthenticAMD", 23, 49, 0);
    assert_absent(&amd, "LLCMisses", "last-level");
    FAKE_MACHINE(arm) = fake_big_little();
    assert_int_equal(find_encoding(&arm, "LLCMisses")->config, 0x37);
}

TEST(a_cache_event_has_its_cache_operation_and_result)
{
    FAKE_MACHINE(machine) = fake_skylake();
    const struct pmu_encoding *encoding = find_encoding(&machine, "dTLB-store-misses");
    assert_int_equal(encoding->type, PERF_TYPE_HW_CACHE);
    assert_int_equal(encoding->config, PERF_COUNT_HW_CACHE_DTLB |
                                           PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
                                           PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
}

TEST(terms_go_where_sysfs_says)
{
    FAKE_MACHINE(machine) = fake_skylake();
    assert_int_equal(find_encoding(&machine, "cpu/event=0x48,umask=1,cmask=1,any/")->config,
                     0x1200148);
    assert_int_equal(find_encoding(&machine, "r1200148")->config, 0x1200148);
    const struct pmu_encoding *loads = find_encoding(&machine, "cpu/mem-loads,ldlat=48/");
    assert_int_equal(loads->config, 0x1cd);
    assert_int_equal(loads->config1, 48);
    const struct pmu_event *named = find(&machine, "cpu/event=0xc0,name=retired,period=5000/");
    assert_string_equal(named->name, "retired");
    assert_int_equal(named->default_interval, 5000);

    FAKE_MACHINE(amd) = fake_x86("AuthenticAMD", 23, 49, 0);
    assert_int_equal(find_encoding(&amd, "cpu/event=0x28f,umask=3/")->config, 0x20000038f);
}

TEST(a_wrong_term_is_explained)
{
    FAKE_MACHINE(machine) = fake_skylake();
    fake_file(&machine, DEVICES "cpu/events/slow-loads", "event=0xcd,ldlat=?\n");
    assert_fails(try_finding(&machine, "cpu/event=0x148/"), "event has 8 bits");
    assert_fails(try_finding(&machine, "cpu/event=c0/"), "'c0' is not a value");
    assert_fails(try_finding(&machine, "cpu/event=1,umsk=1/"), "did you mean 'umask'");
    assert_fails(try_finding(&machine, "cpu//"), "a term is missing");
    assert_fails(try_finding(&machine, "cpu/event=1/x"), "'x' is not a modifier");
    assert_fails(try_finding(&machine, "cpo/event=1/"), "did you mean 'cpu'");
    assert_fails(try_finding(&machine, "cpu/slow-loads/"), "needs a value for ldlat");
    assert_int_equal(find_encoding(&machine, "cpu/slow-loads,ldlat=9/")->config1, 9);
}

TEST(modifiers_choose_modes_and_precision)
{
    FAKE_MACHINE(machine) = fake_skylake();
    const struct pmu_event *event = find(&machine, "cycles:upp");
    struct perf_event_attr attributes = pmu_attributes(event, event->encodings.items);
    assert_true(attributes.exclude_kernel && !attributes.exclude_user &&
                attributes.precise_ip == 2);
    assert_string_equal(event->name, "cycles:upp");
    event = find(&machine, "cpu/event=0xc0/k");
    assert_true(event->exclude_user && !event->exclude_kernel);
    event = find(&machine, "cycles:uk");
    assert_false(event->exclude_user || event->exclude_kernel);
    assert_fails(try_finding(&machine, "cycles:pppp"), "ppp");
    assert_fails(try_finding(&machine, "cycles:x"), "'x' is not a modifier of cycles");
    assert_fails(pmu_event_try(find(&machine, "cs:u"), PMU_COUNT), "would read 0");
}

TEST(a_pmu_of_the_whole_chip_is_only_counted_on_its_own_cpus)
{
    FAKE_MACHINE(machine) = fake_skylake();
    fake_file(&machine, DEVICES "power/type", "12\n");
    fake_file(&machine, DEVICES "power/cpumask", "0,8\n");
    fake_file(&machine, DEVICES "power/format/event", "config:0-7\n");
    fake_file(&machine, DEVICES "power/events/energy-pkg", "event=0x02\n");
    const struct pmu_event *event = find(&machine, "energy-pkg");
    assert_true(event->cpu_wide_only && event->cannot_exclude && !event->max_interval);
    assert_null(pmu_event_encoding_on(event, 1));
    assert_int_equal(pmu_event_encoding_on(event, 8)->type, 12);
    assert_false(event->encodings.items[0].takes_counter);
}

TEST(a_hybrid_cpu_counts_on_every_kind_of_core)
{
    FAKE_MACHINE(machine) = fake_alder_lake();
    const struct pmu_event *event = find(&machine, "InstructionRetired");
    assert_null(event->limit);
    for (unsigned cpu = 0; cpu < 8; cpu++)
        assert_int_equal(pmu_event_encoding_on(event, cpu)->config,
                         GENERIC_ON(cpu < 4 ? 4 : 10, PERF_COUNT_HW_INSTRUCTIONS));
    static const char *const loads[] = {"mem-loads", "cpu/mem-loads/"};
    for (size_t i = 0; i < ARRAY_COUNT(loads); i++) {
        event = find(&machine, loads[i]);
        assert_int_equal(pmu_event_encoding_on(event, 0)->config, 0x1cd);
        assert_int_equal(pmu_event_encoding_on(event, 7)->config, 0x5d0);
    }
    assert_int_equal(pmu_event_encoding_on(find(&machine, "rc0"), 7)->type, 10);
}

TEST(a_source_of_one_kind_of_core_says_which_it_leaves_out)
{
    FAKE_MACHINE(machine) = fake_alder_lake();
    const struct pmu_event *event = find(&machine, "slots");
    assert_null(pmu_event_encoding_on(event, 4));
    assert_string_equal(event->limit, "it is not counted on cpu_atom (CPUs 4-7)");
    assert_int_equal(find_encoding(&machine, "cpu_atom/cycles/")->config,
                     GENERIC_ON(10, PERF_COUNT_HW_CPU_CYCLES));
}

TEST(big_and_little_cores_each_get_their_own_pmu)
{
    FAKE_MACHINE(machine) = fake_big_little();
    const struct pmu_event *event = find(&machine, "cycles");
    for (unsigned cpu = 0; cpu < 4; cpu++) {
        assert_int_equal(pmu_event_encoding_on(event, cpu)->type, cpu < 2 ? 8 : 9);
        assert_int_equal(pmu_event_encoding_on(event, cpu)->config, 0x11);
    }
}

TEST(a_common_event_that_an_arm_core_lacks_is_not_left_to_read_zero)
{
    FAKE_MACHINE(machine) = fake_big_little();
    assert_absent(&machine, "r03", "would read 0");
    assert_int_equal(find_encoding(&machine, "r37")->type, 9);
    assert_int_equal(find(&machine, "rc0")->encodings.count, 2);
}

TEST(without_a_pmu_hardware_names_are_known_and_absent)
{
    FAKE_MACHINE(machine) = fake_skylake();
    assert_int_equal(unlink(fake_file(&machine, DEVICES "cpu/type", "")), 0);
    static const char *const names[] = {"cycles", "CacheMisses", "r3c", "cpu/event=1,umask=2/u"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        assert_absent(&machine, names[i], "this machine has no PMU;");
    assert_int_equal(find_encoding(&machine, "Timer")->type, PERF_TYPE_SOFTWARE);
}

TEST(a_misspelt_name_gets_near_ones)
{
    FAKE_MACHINE(machine) = fake_skylake();
    assert_fails(try_finding(&machine, "InstructionsRetired"), "mean 'InstructionRetired'");
    assert_fails(try_finding(&machine, "cylces:u"), "mean 'cycles'");
    assert_fails(try_finding(&machine, "zzzzzzzz"), "kerntide sources --all");
    assert_fails(try_finding(&machine, ""), "no source named ''");
}
