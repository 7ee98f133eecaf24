#include "fake_machine.h"
#include "os/file.h"

#define STORE "kerntide/sources.json"
#define SKYLAKE                                                                                    \
    {                                                                                              \
        "INTEL", 6, 158, CPU_ANY                                                                   \
    }

// The extended events of Microsoft's article, with the codes that Intel's list gives on Skylake.
static const struct {
    struct pmu_definition definition;
    uint64_t config;
} article[] = {
    {{"UOPS_ISSUED.ANY", "a.wprp:1", SKYLAKE, .event = 0xe, .unit_mask = 1}, 0x10e},
    {{"DTLB_LOAD_MISSES.WALK_COMPLETED_4K", "a.wprp:2", SKYLAKE, .event = 8, .unit_mask = 2},
     0x208},
    {{"L1D_PEND_MISS.PENDING_CYCLES_ANY", "a.wprp:3", SKYLAKE, .event = 0x48, .unit_mask = 1,
      .counter_mask = 1, .any_thread = true},
     0x1200148},
};

static void define(struct fake_machine *machine, struct pmu_definition definition)
{
    vector_push(&machine->additions.definitions, definition);
}

static struct error *persist(struct pmu_definition definition)
{
    definition.persist = true;
    return pmu_definitions_persist(&(struct pmu_definitions){&definition, 1});
}

TEST(the_articles_events_encode_to_intels_values)
{
    FAKE_MACHINE(machine) = fake_skylake();
    for (size_t i = 0; i < ARRAY_COUNT(article); i++) {
        define(&machine, article[i].definition);
        const struct pmu_encoding *encoding = find_encoding(&machine, article[i].definition.name);
        assert_int_equal(encoding->type, PERF_TYPE_RAW);
        assert_int_equal(encoding->config, article[i].config);
    }
    define(&machine,
           (struct pmu_definition){"Ends", "", SKYLAKE, 0x5e, 1, 1, .invert = true, .edge = true});
    assert_int_equal(find_encoding(&machine, "Ends")->config, 0x184015e); // RS_EVENTS.EMPTY_END
}

TEST(a_definition_for_another_cpu_is_never_programmed)
{
    FAKE_MACHINE(machine) = fake_skylake();
    static const struct cpu_identity others[] = {
        {"AMD", 6, 158, 10},  {"INTEL", 6, 0xad, CPU_ANY},          {"INTEL", 15, CPU_ANY, CPU_ANY},
        {"INTEL", 6, 158, 9}, {"ARM64", CPU_ANY, CPU_ANY, CPU_ANY},
    };
    for (size_t i = 0; i < ARRAY_COUNT(others); i++) {
        define(&machine, (struct pmu_definition){"Mine", "a.wprp:7", others[i], .event = 0xe});
        assert_absent(&machine, "Mine", "this CPU is Intel family 6 model 158 stepping 10");
    }
    define(&machine, (struct pmu_definition){"Odd", "", {"Intl", 6, 158, 10}, .event = 0xe});
    assert_absent(&machine, "Odd", "'Intl', which is not known");
    define(&machine,
           (struct pmu_definition){"Mine", "", {"intel", CPU_ANY, CPU_ANY, CPU_ANY}, 0xc0});
    define(&machine, (struct pmu_definition){"Mine", "", others[0], 0x76});
    assert_int_equal(find_encoding(&machine, "mine")->config, 0xc0);
}

TEST(a_definition_hides_a_built_in_name_only_on_its_own_cpu)
{
    FAKE_MACHINE(machine) = fake_skylake();
    define(&machine, (struct pmu_definition){"CacheMisses", "", {"AMD", 23, 49, 0}, 0x64, 9});
    assert_int_equal(find_encoding(&machine, "CacheMisses")->type, PERF_TYPE_HARDWARE);
    define(&machine, (struct pmu_definition){"CacheMisses", "", SKYLAKE, 0x24, 0x3f});
    assert_int_equal(find_encoding(&machine, "CacheMisses")->config, 0x3f24);
}

TEST(bits_that_a_cpu_would_ignore_are_refused)
{
    FAKE_MACHINE(machine) = fake_x86("AuthenticAMD", 23, 49, 0);
    struct cpu_identity zen = {"AMD", 23, CPU_ANY, CPU_ANY};
    define(&machine, (struct pmu_definition){"Wide", "", zen, 0x28f, 3});
    define(&machine, (struct pmu_definition){"Any", "a.wprp:4", zen, 0x76, .any_thread = true});
    assert_int_equal(find_encoding(&machine, "Wide")->config, 0x20000038f);
    assert_absent(&machine, "Any", "a.wprp:4 gives it the AnyThread bit");
}

TEST(a_definition_for_one_arm_core_stays_off_the_other)
{
    FAKE_MACHINE(machine) = fake_big_little();
    define(&machine, (struct pmu_definition){"Mine", "", {"ARM64", 8, 0xd0c, CPU_ANY}, 0x70});
    assert_int_equal(find_encoding(&machine, "Mine")->type, 9);
}

TEST(only_what_persists_is_stored_until_it_is_forgotten)
{
    FAKE_MACHINE(machine) = fake_skylake();
    struct pmu_definition both[] = {{"Kept", "", SKYLAKE, 1, .persist = true},
                                    {"Lost", "", SKYLAKE, 2}};
    assert_succeeds(pmu_definitions_persist(&(struct pmu_definitions){both, 2}));
    assert_int_equal(find_encoding(&machine, "Kept")->config, 1);
    assert_fails(try_finding(&machine, "Lost"), "no source named");

    assert_succeeds(
        persist((struct pmu_definition){"KEPT", "", SKYLAKE, 3, 4, 5, true, true, true, 70000}));
    assert_succeeds(persist((struct pmu_definition){"Kept", "\xff", {"AMD", 23, 49, 0}, 9}));
    assert_int_equal(find_encoding(&machine, "Kept")->config, 0x5a40403);
    assert_int_equal(find(&machine, "Kept")->default_interval, 70000);
    AUTO_VECTOR struct pmu_definitions stored = {0};
    assert_succeeds(pmu_definitions_load(&machine.arena, &stored));
    assert_int_equal(stored.count, 2);

    assert_fails(pmu_definitions_forget("Keept"), "did you mean");
    assert_succeeds(pmu_definitions_forget("kept"));
    assert_fails(try_finding(&machine, "Kept"), "no source named");
}

TEST(a_change_keeps_what_a_later_release_stored)
{
    FAKE_MACHINE(machine) = fake_skylake();
    const char *path =
        fake_file(&machine, STORE,
                  "{\"version\": 1, \"novelty\": 1, \"sources\": [{\"name\": \"Old\", "
                  "\"vendor\": \"INTEL\", \"event\": 60, \"remark\": 2}]}");
    assert_succeeds(persist(article[0].definition));
    assert_int_equal(find_encoding(&machine, "Old")->config, 60);
    AUTO_VECTOR struct buffer text = {0};
    assert_int_equal(file_read(&text, "%s", path), 0);
    assert_true(strstr(buffer_text(&text), "novelty") && strstr(buffer_text(&text), "remark"));
}

TEST(a_store_that_cannot_be_understood_is_left_alone)
{
    FAKE_MACHINE(machine) = fake_skylake();
    static const char *const cases[][2] = {
        {"{\"sources\": [\n{\"name\"", "sources.json:2: this is not JSON"},
        {"{\"version\": 2, \"sources\": []}", "later release"},
        {"[]", "no list of sources"},
        {"{\"sources\": [{\"name\": \"A\", \"vendor\": \"AMD\"}]}", "source 1"},
        {"{\"sources\": [{\"name\": \"A\", \"vendor\": \"AMD\", \"event\": -1}]}", "out of range"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        const char *path = fake_file(&machine, STORE, cases[i][0]);
        assert_fails(persist(article[0].definition), cases[i][1]);
        assert_fails(try_finding(&machine, "Mine"), cases[i][1]);
        assert_succeeds(try_finding(&machine, "cycles"));
        AUTO_VECTOR struct buffer text = {0};
        assert_int_equal(file_read(&text, "%s", path), 0);
        assert_string_equal(buffer_text(&text), cases[i][0]);
    }
}
