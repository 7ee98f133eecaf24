// The events here have the shapes of those in Intel's lists for Skylake and Granite Rapids. Their
// PMU has a type that no kernel knows, so the rules alone decide.
#include "pmu/fit.h"
#include "pmu/fit/search.h"
#include "support/harness.h"

#define MAX_SOURCES 600
#define UNKNOWN_TYPE 0x7fff0000
#define OFFCORE 0x01b7

struct shape {
    const char *name;
    uint64_t general, fixed;
    bool alone;
    uint64_t config, config1;
    const char *pmu;
};

static struct {
    struct pmu_event events[MAX_SOURCES];
    struct pmu_encoding encodings[MAX_SOURCES][2];
    const struct pmu_event *pointers[MAX_SOURCES];
} storage;

static struct pmu_encoding encoding_of(struct shape shape)
{
    return (struct pmu_encoding){.pmu = shape.pmu ?: "cpu",
                                 .type = UNKNOWN_TYPE,
                                 .config = shape.config,
                                 .config1 = shape.config1,
                                 .takes_counter = true,
                                 .general_counters = shape.general,
                                 .fixed_counters = shape.fixed,
                                 .taken_alone = shape.alone};
}

static struct pmu_event_list make_list(const struct shape *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        storage.encodings[i][0] = encoding_of(shapes[i]);
        storage.events[i] = (struct pmu_event){.name = shapes[i].name ?: "event",
                                               .encodings = {storage.encodings[i], 1}};
        storage.pointers[i] = &storage.events[i];
    }
    return (struct pmu_event_list){storage.pointers, count};
}

static struct error *check(const struct shape *shapes, size_t count)
{
    struct pmu_event_list list = make_list(shapes, count);
    return pmu_check_fit(&list);
}

#define SHAPES(...) (struct shape[]){__VA_ARGS__}, ARRAY_COUNT(((struct shape[]){__VA_ARGS__}))

static bool succeeded(struct error *err)
{
    error_destroy(err);
    return !err;
}

// Checks that each pass fits, and that each event has one.
static unsigned split(struct pmu_event_list list)
{
    AUTO_VECTOR struct id_vector passes = {0};
    unsigned pass_count = pmu_split_into_passes(&list, &passes);
    size_t placed = 0;
    for (unsigned pass = 1; pass <= pass_count; pass++) {
        AUTO_VECTOR struct pmu_event_list members = {0};
        for (size_t i = 0; i < list.count; i++)
            if (passes.items[i] == pass)
                vector_push(&members, list.items[i]);
        assert_succeeds(pmu_check_fit(&members));
        placed += members.count;
    }
    assert_int_equal(placed, list.count);
    return pass_count;
}

TEST(a_source_gives_way_to_one_with_less_choice)
{
    assert_succeeds(check(SHAPES({"a", 0xf}, {"b", 0xf}, {"TOTAL_CYCLES_PS", 0xd},
                                 {"PREC_DIST", 0x2}, {"ANY", 0, 1}, {"THREAD", 0, 2})));
}

TEST(a_conflict_names_only_the_sources_in_it_and_their_counters)
{
    assert_fails(check(SHAPES({"a", 0xff}, {"BAD_SPEC", 1}, {"b", 0xf}, {"MISPREDICT", 1})),
                 "BAD_SPEC and MISPREDICT cannot be counted together: the 2 of them can use only "
                 "general counter 0;");
    assert_fails(check(SHAPES({"ANY", 0, 1}, {"a", 0xff}, {"PREC_DIST", 0, 1})),
                 "ANY and PREC_DIST cannot be counted together: the 2 of them can use only fixed "
                 "counter 0;");
    assert_fails(check(SHAPES({"a", 15}, {"wide", 255}, {"b", 15}, {"c", 15}, {"d", 15}, {"e", 1})),
                 "a, b, c, d and e cannot be counted together: the 5 of them can use only general "
                 "counters 0,1,2,3;");
}

TEST(a_source_taken_alone_leaves_only_the_fixed_counters)
{
    struct shape latency = {"LATENCY", 0xfe, 0, true, 0x01cd, 128};
    assert_succeeds(check(SHAPES({"ANY", 0, 1}, latency, {"either", 0xf, 2})));
    assert_succeeds(check(SHAPES(latency, {"raw cycles", .config = 0x3c})));
    assert_fails(check(SHAPES({"ANY", 0, 1}, {"raw", .config = 0xc4}, latency)),
                 "raw and LATENCY cannot be counted together: LATENCY must have the general");
}

TEST(two_settings_of_the_offcore_register_fit_and_three_do_not)
{
    struct shape a = {"a", 0xf, .config = OFFCORE, 1}, b = {"b", 0xf, .config = OFFCORE, 2};
    assert_succeeds(check(SHAPES(a, b, a)));
    assert_fails(check(SHAPES(a, b, {"other", 0xf}, {"c", 0xf, .config = 0x012a, 3})),
                 "a, b and c cannot be counted together: each needs its own setting of the "
                 "off-core response register, and a core has 2");
}

TEST(each_kind_of_core_has_its_own_counters)
{
    struct pmu_event_list list =
        make_list(SHAPES({"a", 1, .pmu = "cpu_core"}, {"b", 1, .pmu = "cpu_atom"}));
    assert_succeeds(pmu_check_fit(&list));
    storage.encodings[0][1] = storage.encodings[1][0];
    storage.events[0].encodings.count = 2;
    assert_fails(pmu_check_fit(&list), "a and b cannot be counted together on cpu_atom");
    assert_int_equal(split(list), 2);
}

TEST(a_source_that_takes_no_counter_is_in_every_pass)
{
    struct pmu_event_list list = make_list(SHAPES({"a", 1}, {"clock"}, {"b", 1}));
    storage.encodings[1][0].takes_counter = false;
    AUTO_VECTOR struct id_vector passes = {0};
    assert_int_equal(pmu_split_into_passes(&list, &passes), 2);
    assert_memory_equal(passes.items, ((unsigned[]){1, PMU_EVERY_PASS, 2}), 3 * sizeof(unsigned));
}

// The reference, which tries every assignment. Counters 0 to 3 are general, and 4 and 5 fixed.
// NOLINTNEXTLINE(misc-no-recursion): a level for each event.
static bool can_assign(const struct shape *shapes, unsigned left, unsigned loners, unsigned used)
{
    if (!left)
        return true;
    int index = __builtin_ctz(left);
    uint64_t allowed = (loners & ~(1U << index) ? 0 : shapes[index].general) | shapes[index].fixed
                                                                                   << 4;
    for (unsigned counter = 1; counter < 64; counter <<= 1)
        if (allowed & counter & ~used &&
            can_assign(shapes, left & (left - 1), loners, used | counter))
            return true;
    return false;
}

static bool fits_by_force(const struct shape *shapes, unsigned set)
{
    unsigned loners = 0, settings = 0;
    for (unsigned i = 0; set >> i; i++) {
        loners |= (set >> i & shapes[i].alone) << i;
        settings |= (set >> i & (shapes[i].config == OFFCORE)) << shapes[i].config1;
    }
    return __builtin_popcount(settings) <= 2 && can_assign(shapes, set, loners, 0);
}

#define RANDOM_COUNT 9

static void make_random(uint64_t *seed, struct shape *shapes)
{
    static const char *const names[RANDOM_COUNT] = {"A", "B", "C", "D", "E", "F", "G", "H", "I"};
    for (unsigned i = 0; i < RANDOM_COUNT; i++) {
        uint64_t kind = random_next(seed) % 12, mask = random_next(seed) & 15;
        mask &= random_next(seed);
        shapes[i] = (struct shape){names[i], mask ?: 1, .alone = kind == 0};
        if (kind == 1 || kind == 2)
            shapes[i] = (struct shape){names[i], kind == 1 ? 0 : mask, 1 + random_next(seed) % 2};
        else if (kind == 3 || kind == 4)
            shapes[i] = (struct shape){names[i], 0xf, .config = OFFCORE, i + 1};
    }
}

TEST(verdicts_and_conflicts_agree_with_trying_every_assignment)
{
    unsigned conflicts = 0;
    const unsigned trials = 3000;
    for (uint64_t seed = 1, trial = 0; trial < trials; trial++) {
        struct shape shapes[RANDOM_COUNT];
        make_random(&seed, shapes);
        unsigned count = 2 + trial % 5, named = 0;
        struct error *err = check(shapes, count);
        assert_int_equal(!err, fits_by_force(shapes, (1U << count) - 1));
        for (const char *next = err ? err->message : ":"; *next != ':'; next++)
            named |= *next >= 'A' && *next <= 'Z' ? 1U << (*next - 'A') : 0;
        if (succeeded(err))
            continue;
        conflicts++;
        assert_false(fits_by_force(shapes, named));
        for (unsigned left = named; left; left &= left - 1)
            assert_true(fits_by_force(shapes, named & ~(left & -left)));
    }
    assert_in_range(conflicts, trials / 4, trials * 3 / 4);
}

TEST(passes_are_as_few_as_trying_every_division_finds)
{
    for (uint64_t seed = 2, trial = 0; trial < 1500; trial++) {
        struct shape shapes[RANDOM_COUNT];
        make_random(&seed, shapes);
        bool fits[1 << RANDOM_COUNT];
        unsigned fewest[1 << RANDOM_COUNT] = {0};
        for (unsigned set = 1; set < ARRAY_COUNT(fewest); set++) {
            fits[set] = fits_by_force(shapes, set);
            fewest[set] = RANDOM_COUNT;
            for (unsigned part = set; part; part = (part - 1) & set)
                if (fits[part])
                    fewest[set] = minimum(fewest[set], 1 + fewest[set & ~part]);
        }
        assert_int_equal(split(make_list(shapes, RANDOM_COUNT)), fewest[ARRAY_COUNT(fewest) - 1]);
    }
}

TEST(all_the_events_of_granite_rapids_take_the_passes_that_arithmetic_demands)
{
    static const struct {
        unsigned count;
        struct shape shape;
    } kinds[] = {{156, {.general = 0xff}},
                 {145, {.general = 0xf}},
                 {55, {.general = 0xf, .config = 0x012a}},
                 {3, {.general = 1}},
                 {2, {.fixed = 1}},
                 {1, {.fixed = 2}},
                 {1, {.fixed = 4}},
                 {1, {.fixed = 8}},
                 {24, {.general = 0xff, .alone = true, .config = 0x03c6}},
                 {10, {.general = 0xfe, .alone = true, .config = 0x01cd}}};
    AUTO_VECTOR VECTOR(struct shape) shapes = {0};
    for (size_t kind = 0; kind < ARRAY_COUNT(kinds); kind++) {
        for (unsigned i = 0; i < kinds[kind].count; i++) {
            vector_push(&shapes, kinds[kind].shape);
            vector_last(&shapes)->config1 = kinds[kind].shape.config ? i + 1 : 0;
        }
    }
    // 34 are taken alone, and 203 others need one of the first four counters.
    assert_int_equal(split(make_list(shapes.items, shapes.count)), 34 + (203 + 3) / 4);
}

// No matroid: up to three fit, but not beside their successor or their triple. 0 never does.
static bool fits_apart(void *context, const struct id_vector *items)
{
    if (id_vector_contains(items, 0) || items->count > 3)
        return false;
    vector_for_each (item, items)
        if (id_vector_contains(items, *item + 1) || id_vector_contains(items, *item * 3))
            return false;
    return true;
}

TEST(passes_fit_whatever_the_test_and_what_cannot_fit_gets_none)
{
    for (uint64_t seed = 3, trial = 0; trial < 500; trial++) {
        unsigned order[12], passes[12];
        for (unsigned i = 0; i < ARRAY_COUNT(order); i++) {
            unsigned other = (unsigned)(random_next(&seed) % (i + 1));
            order[i] = i;
            order[i] = order[other];
            order[other] = i;
        }
        unsigned count = search_passes((struct fit_test){fits_apart},
                                       &(struct id_vector){order, ARRAY_COUNT(order)}, 0, passes);
        for (unsigned pass = 0; pass <= count; pass++) {
            AUTO_VECTOR struct id_vector members = {0};
            for (unsigned item = 0; item < ARRAY_COUNT(passes); item++)
                if (passes[item] == pass)
                    vector_push(&members, item);
            assert_true(pass ? fits_apart(NULL, &members) : members.count == 1 && !passes[0]);
        }
    }
}
