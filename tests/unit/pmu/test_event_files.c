#include "fake_machine.h"

#define MAP                                                                                        \
    "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"           \
    "GenuineIntel-6-9E,V1,/A/events/old_core.json,core,,,\n"                                       \
    "GenuineIntel-6-9E,V1,/A/events/old_uncore.json,uncore,,,\n"                                   \
    "GenuineIntel-6-55-[01234],V1,/A/events/old_core.json,core,,,\n"                               \
    "GenuineIntel-6-AD,V1,/B/events/new_core.json,core,,,\n"                                       \
    "GenuineIntel-6-97,V1,/C/events/small_core.json,hybridcore,0x20,0x1,Atom\n"                    \
    "GenuineIntel-6-97,V1,/C/events/large_core.json,hybridcore,0x40,0x1,Core\n"

// With apostrophes for quotation marks.
static const char *json_file(struct fake_machine *machine, const char *path, const char *text)
{
    char *json = arena_copy_text(&machine->arena, text);
    for (char *quote; (quote = strchr(json, '\''));)
        *quote = '"';
    return fake_file(machine, path, json);
}

static void use(struct fake_machine *machine, const char *path)
{
    machine->additions.event_files.count = 0;
    vector_push(&machine->additions.event_files,
                arena_format(&machine->arena, "%s/%s", machine->root, path));
}

static void add_intel_lists(struct fake_machine *machine)
{
    fake_file(machine, "lists/mapfile.csv", MAP);
    json_file(
        machine, "lists/A/events/old_core.json",
        "{'Events': ["
        "{'EventName': 'L1D_PEND_MISS.PENDING_CYCLES_ANY', 'EventCode': '0x48', 'UMask': '0x01',"
        " 'CounterMask': '1', 'AnyThread': '1', 'Counter': '0,1,2,3',"
        " 'CounterHTOff': '0,1,2,3,4,5,6,7', 'SampleAfterValue': '2000003'},"
        "{'EventName': 'INST_RETIRED.ANY', 'EventCode': '0x00', 'UMask': '0x01',"
        " 'Counter': 'Fixed counter 0'},"
        "{'EventName': 'CPU_CLK_UNHALTED.REF_TSC', 'EventCode': '0x00', 'UMask': '0x03',"
        " 'Counter': 'Fixed counter 2'},"
        "{'EventName': 'OFFCORE', 'EventCode': '0xB7, 0xBB', 'UMask': '0x01', 'Counter': '1',"
        " 'MSRIndex': '0x1a6,0x1a7', 'MSRValue': '0x3FFC400004', 'TakenAlone': '1'},"
        "{'EventName': 'BOTH', 'EventCode': '0x0E', 'CounterMask': '10'}]}");
    json_file(machine, "lists/A/events/old_uncore.json", "never read");
    json_file(machine, "lists/B/events/new_core.json",
              "[{'EventName': 'BOTH', 'EventCode': '0xae'}]");
    json_file(machine, "lists/C/events/small_core.json",
              "[{'EventName': 'BOTH', 'EventCode': '1'}]");
    json_file(machine, "lists/C/events/large_core.json",
              "[{'EventName': 'BOTH', 'EventCode': '2'}]");
    use(machine, "lists");
}

TEST(intels_list_gives_codes_intervals_and_counters)
{
    FAKE_MACHINE(machine) = fake_skylake();
    add_intel_lists(&machine);
    const char *name = "l1d_pend_miss.pending_cycles_any";
    assert_int_equal(find(&machine, name)->default_interval, 2000003);
    assert_int_equal(find_encoding(&machine, name)->config, 0x1200148);
    assert_int_equal(find_encoding(&machine, name)->general_counters, 0xf);
    assert_int_equal(find_encoding(&machine, "BOTH")->config, 0xa00000e);
    const struct pmu_encoding *offcore = find_encoding(&machine, "OFFCORE");
    assert_true(offcore->config == 0x1b7 && offcore->config1 == 0x3ffc400004);
    assert_true(offcore->general_counters == 2 && offcore->taken_alone);
    fake_file(&machine, "sys/devices/system/cpu/smt/active", "0\n");
    assert_int_equal(find_encoding(&machine, name)->general_counters, 0xff);
}

TEST(fixed_counters_get_the_codes_that_linux_takes)
{
    FAKE_MACHINE(machine) = fake_skylake();
    add_intel_lists(&machine);
    const struct pmu_encoding *fixed = find_encoding(&machine, "INST_RETIRED.ANY");
    assert_true(fixed->config == 0xc0 && fixed->fixed_counters == 1 &&
                fixed->general_counters == 0xf);
    fixed = find_encoding(&machine, "CPU_CLK_UNHALTED.REF_TSC");
    assert_true(fixed->config == 0x300 && fixed->fixed_counters == 4 && !fixed->general_counters);
}

TEST(a_list_is_used_only_on_the_cpus_that_the_map_gives_it)
{
    FAKE_MACHINE(newer) = fake_x86("GenuineIntel", 6, 0xad, 1);
    add_intel_lists(&newer);
    assert_int_equal(find_encoding(&newer, "BOTH")->config, 0xae);
    use(&newer, "lists/A/events/old_core.json");
    assert_absent(&newer, "BOTH", "is for GenuineIntel-6-9E, GenuineIntel-6-55-[01234], and this");

    FAKE_MACHINE(early) = fake_x86("GenuineIntel", 6, 0x55, 4);
    add_intel_lists(&early);
    assert_int_equal(find_encoding(&early, "OFFCORE")->config, 0x1b7);
    FAKE_MACHINE(late) = fake_x86("GenuineIntel", 6, 0x55, 7);
    add_intel_lists(&late);
    assert_absent(&late, "OFFCORE", "stepping 7");
}

TEST(a_list_without_a_map_is_not_trusted)
{
    FAKE_MACHINE(machine) = fake_skylake();
    json_file(&machine, "a/b/c/old_core.json", "[{'EventName': 'E', 'EventCode': '0x3c'}]");
    use(&machine, "a/b/c/old_core.json");
    assert_absent(&machine, "E", "put its vendor's mapfile.csv");
    fake_file(&machine, "a/mapfile.csv", "GenuineIntel-6-9E,V1,/A/other_core.json,core\n");
    assert_absent(&machine, "E", "mapfile.csv has no row");
}

TEST(each_kind_of_core_gets_its_own_list)
{
    FAKE_MACHINE(machine) = fake_alder_lake();
    add_intel_lists(&machine);
    const struct pmu_event *event = find(&machine, "BOTH");
    assert_int_equal(pmu_event_encoding_on(event, 0)->config, 2);
    assert_int_equal(pmu_event_encoding_on(event, 4)->config, 1);
    use(&machine, "lists/C/events/small_core.json");
    assert_string_equal(find_encoding(&machine, "BOTH")->pmu, "cpu_atom");
}

TEST(perfs_map_gives_the_first_folder_that_matches)
{
    FAKE_MACHINE(machine) = fake_x86("AuthenticAMD", 23, 1, 0);
    fake_file(&machine, "x86/mapfile.csv",
              "AuthenticAMD-23-([12][0-9A-F]|[0-9A-F]),v2,first,core\n"
              "AuthenticAMD-23-[[:xdigit:]]+,v1,second,core\n");
    json_file(&machine, "x86/first/core.json",
              "[{'EventName': 'e', 'EventCode': '0x1c7'}, {'MetricName': 'm'},"
              " {'EventName': 'far', 'EventCode': '0x1', 'Unit': 'L3PMC'}]");
    json_file(&machine, "x86/second/core.json", "[{'EventName': 'e', 'EventCode': '0x2'}]");
    use(&machine, "x86");
    assert_int_equal(find_encoding(&machine, "e")->config, 0x1000000c7);
    assert_fails(try_finding(&machine, "far"), "no source named");
}

TEST(arms_list_is_for_the_core_that_it_names)
{
    static const char list[] = "{'cpuid': '0x41d0c', 'cpu': 'N1', 'events': [{'code': 7},"
                               " {'name': 'LD_SPEC', 'code': 112}]}";
    FAKE_MACHINE(arm) = fake_big_little();
    json_file(&arm, "n1.json", list);
    use(&arm, "n1.json");
    const struct pmu_encoding *encoding = find_encoding(&arm, "LD_SPEC");
    assert_true(encoding->type == 9 && encoding->config == 112);
    FAKE_MACHINE(intel) = fake_skylake();
    json_file(&intel, "n1.json", list);
    use(&intel, "n1.json");
    assert_absent(&intel, "LD_SPEC", "is for N1 (0x41d0c)");
}

TEST(a_bad_list_is_refused_with_the_place_and_the_cause)
{
    FAKE_MACHINE(machine) = fake_skylake();
    static const char *const cases[][2] = {
        {"[\n{'EventName': }]", "bad.json:2: this is not JSON"},
        {"[{'EventName': 'E', 'EventCode': 'B7'}]", "event E: its EventCode, \"B7\", is not"},
        {"[{'EventName': 'E', 'EventCode': '1', 'CounterMask': '256'}]", "CounterMask"},
        {"[{'EventName': 'E', 'EventCode': '1', 'Counter': 'any'}]", "event E: 'any'"},
        {"[{'EventName': 'E'}]", "has no EventCode"},
        {"{'events': [{'name': 'E', 'code': -1}]}", "its code"},
        {"{}", "lists no events"},
    };
    use(&machine, "bad.json");
    assert_fails(try_finding(&machine, "E"), "No such file");
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        json_file(&machine, "bad.json", cases[i][0]);
        assert_fails(try_finding(&machine, "E"), cases[i][1]);
    }
}
