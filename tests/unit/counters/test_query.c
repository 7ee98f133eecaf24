// A query on an object whose instances the test makes up.
#include <stdio.h>

#include "base/text.h"
#include "counters/object.h"
#include "support/counter_values.h"

struct member {
    const char *name;
    unsigned pid;
    uint64_t start, count;
    bool is_new;
    uint32_t epoch;
};

static const struct counter_definition usual_counters[] = {
    {"Done", COUNTER_DELTA, .needs = 1},
    {"Level", COUNTER_RAW, .needs = 2},
};

static struct {
    const struct member *members;
    size_t count;
    struct counter_object object;
    unsigned needs, instances_read;
} world;

static struct error *add_members(const struct counter_object *object, struct counter_sink *sink)
{
    world.needs = counter_sink_needs(sink);
    world.instances_read = 0;
    for (const struct member *each = world.members; each < world.members + world.count; each++) {
        struct counter_instance instance = {
            .name = each->name, .pid = each->pid, .identity = each->start, .is_new = each->is_new};
        struct counter_raw *raws = counter_sink_add(sink, &instance);
        world.instances_read += raws != NULL;
        for (size_t i = 0; raws && i < object->counter_count; i++)
            raws[i] = (struct counter_raw){each->count, 0, COUNTER_KNOWN, each->epoch};
    }
    return NULL;
}

static void *open_world(void)
{
    return &world;
}

static struct error *list_world(void *state, const struct counter_object **ret, size_t *ret_count)
{
    *ret = &world.object;
    *ret_count = world.count > 0;
    return NULL;
}

static void close_world(void *state)
{
}

static struct counter_query *query_for(const char *path, bool forgets)
{
    static const struct counter_supplier supplier = {open_world, list_world, close_world};
    world.object = (struct counter_object){"Jobs", "", usual_counters, 2, true, true, add_members};
    struct counter_query *query;
    assert_succeeds(counter_query_create(
        &path, 1, &(struct counter_query_options){.supplier = &supplier, .forgets = forgets},
        &query));
    return query;
}

static const struct counter_collection *collect_of(struct counter_query *query,
                                                   const struct member *members, size_t count)
{
    static struct member kept[64];
    world.members = count ? memcpy(kept, members, count * sizeof(*members)) : NULL;
    world.count = count;
    return counter_query_collect(query);
}

#define QUERY(path)                                                                                \
    CLEANUP(counter_query_destroyp) struct counter_query *query = query_for(path, false);          \
    const struct counter_collection *last = NULL
#define COLLECT(...)                                                                               \
    (last = collect_of(query, (struct member[]){__VA_ARGS__},                                      \
                       ARRAY_COUNT(((struct member[]){__VA_ARGS__}))))

TEST(duplicates_keep_their_indexes_when_others_come_go_or_change_places)
{
    QUERY("\\Jobs(a#*)\\Done");
    COLLECT({"a", 10, 1, 100}, {"a", 20, 1, 5000}, {"a", 30, 1, 70});
    assert_gap(last, "\\Jobs(a#1)\\Done");
    uint32_t id = find_reading(last, "\\Jobs(a#1)\\Done")->counter->id;
    COLLECT({"a", 30, 1, 73}, {"a", 20, 1, 5002});
    assert_null(find_reading(last, "\\Jobs(a)\\Done"));
    assert_value(last, "\\Jobs(a#1)\\Done", 2);
    assert_value(last, "\\Jobs(a#2)\\Done", 3);
    COLLECT({"a", 5, 9, 900}, {"a", 20, 1, 5004}, {"a", 30, 1, 76}, {"a", 40, 9, 1});
    assert_gap(last, "\\Jobs(a)\\Done");
    assert_int_equal(find_reading(last, "\\Jobs(a)\\Done")->pid, 5);
    assert_int_equal(find_reading(last, "\\Jobs(a#3)\\Done")->pid, 40);
    assert_int_equal(find_reading(last, "\\Jobs(a#1)\\Done")->counter->id, id);
}

TEST(a_reused_pid_gives_a_gap_in_every_counter)
{
    QUERY("\\Jobs(a)\\*");
    COLLECT({"a", 10, 1, 100});
    assert_value(last, "\\Jobs(a)\\Level", 100);
    COLLECT({"a", 10, 2, 90000});
    assert_gap(last, "\\Jobs(a)\\Done");
    assert_gap(last, "\\Jobs(a)\\Level");
    COLLECT({"a", 10, 2, 90007});
    assert_value(last, "\\Jobs(a)\\Done", 7);
}

TEST(the_total_does_not_jump_when_members_come_and_go)
{
    QUERY("\\Jobs(_Total)\\*");
    COLLECT({"a", 1, 1, 1000}, {"b", 2, 1, 50});
    COLLECT({"b", 2, 1, 53}, {"old", 3, 1, 70000}, {"born", 4, 1, 4, .is_new = true});
    assert_int_equal(last->readings.count, 2);
    assert_true(last->readings.items->counter->is_total);
    assert_value(last, "\\Jobs(_Total)\\Done", 3 + 4);
    assert_value(last, "\\Jobs(_Total)\\Level", 53 + 70000 + 4);
}

TEST(a_reset_is_one_gap_in_the_counter_and_in_the_total)
{
    QUERY("\\Jobs(*)\\Done");
    COLLECT({"a", 1, 1, 1000}, {"b", 2, 1, 50});
    COLLECT({"a", 1, 1, 2}, {"b", 2, 1, 5000});
    assert_gap(last, "\\Jobs(a)\\Done");
    assert_gap(last, "\\Jobs(_Total)\\Done");
    COLLECT({"a", 1, 1, 3}, {"b", 2, 1, 5010});
    assert_value(last, "\\Jobs(_Total)\\Done", 11);
}

TEST(a_new_epoch_is_a_gap_and_leaves_no_jump_in_the_raw_value)
{
    QUERY("\\Jobs(a)\\Done");
    COLLECT({"a", 1, 1, 10});
    COLLECT({"a", 1, 1, 9000, .epoch = 1});
    assert_gap(last, "\\Jobs(a)\\Done");
    COLLECT({"a", 1, 1, 9005, .epoch = 1});
    assert_value(last, "\\Jobs(a)\\Done", 5);
    assert_true(last->readings.items->raw == 15);
}

TEST(an_instance_cannot_pose_as_the_total)
{
    QUERY("\\Jobs(*)\\Level");
    COLLECT({"_Total", 1, 1, 1}, {"_total", 2, 1, 2});
    assert_value(last, "\\Jobs(_Total)\\Level", 3);
    assert_value(last, "\\Jobs(_Total#1)\\Level", 1);
    assert_value(last, "\\Jobs(_total#1)\\Level", 2);
}

TEST(only_what_a_path_asks_for_is_read)
{
    QUERY("\\jobs(*:20)\\level");
    COLLECT({"a", 10, 1, 1}, {"b", 20, 1, 2}, {"b", 30, 1, 3});
    assert_int_equal(world.needs, 2);
    assert_int_equal(world.instances_read, 1);
    assert_value(last, "\\Jobs(b)\\Level", 2);
}

TEST(a_path_waits_for_its_object_and_its_instance)
{
    QUERY("\\Jobs(server)\\Level");
    collect_of(query, NULL, 0);
    assert_fails(counter_query_check(query), "there is no object 'Jobs'");
    COLLECT({"servre", 1, 1, 1});
    assert_fails(counter_query_check(query), "no instance 'server'; did you mean 'servre'?");
    COLLECT({"server", 1, 1, 8});
    assert_succeeds(counter_query_check(query));
    assert_value(last, "\\Jobs(server)\\Level", 8);
    assert_int_equal(collect_of(query, NULL, 0)->readings.count, 0);
}

TEST(counters_may_come_change_places_and_change_type)
{
    QUERY("\\Jobs(a)\\*");
    COLLECT({"a", 1, 1, 10});
    static const struct counter_definition later[] = {
        {"New", COUNTER_RAW}, {"Level", COUNTER_DELTA}, {"Done", COUNTER_DELTA}};
    world.object.counters = later;
    world.object.counter_count = 3;
    COLLECT({"a", 1, 1, 14});
    assert_value(last, "\\Jobs(a)\\Done", 4);
    assert_value(last, "\\Jobs(a)\\New", 14);
    assert_gap(last, "\\Jobs(a)\\Level");
    world.object.counter_count = 1;
    assert_int_equal(COLLECT({"a", 1, 1, 14})->readings.count, 1);
}

TEST(an_application_cannot_take_a_system_objects_name)
{
    QUERY("\\Mem*(*)\\Level");
    world.object.name = "MEMORY";
    assert_int_equal(COLLECT({"a", 1, 1, 1})->readings.count, 0);
    assert_non_null(strstr(last->warnings.items[0], "the name of a system object"));
    assert_int_equal(COLLECT({"a", 1, 1, 1})->warnings.count, 0);
}

// Each process counts up by its own pid from a start of its own, so a splice cannot go unseen.
static void churn(bool forgets)
{
    enum {
        MEMBERS = 60,
        NAMES = 400
    };
    CLEANUP(counter_query_destroyp)
    struct counter_query *query = query_for("\\Jobs(n*)\\Done", forgets);
    struct short_text names[MEMBERS];
    struct member members[MEMBERS];
    uint64_t seed = 7;
    for (uint64_t round = 0; round < 300; round++) {
        size_t survivors = 0;
        for (unsigned i = 0; i < MEMBERS; i++) {
            if (round && random_next(&seed) % 4) {
                members[i].count += members[i].pid;
                survivors++;
                continue;
            }
            snprintf(names[i].text, sizeof(names[i].text), "n%u",
                     (unsigned)(random_next(&seed) % (i % 2 ? 3 : NAMES)));
            members[i] = (struct member){names[i].text, i + 1, round, random_next(&seed) >> 20};
        }
        const struct counter_collection *last = collect_of(query, members, MEMBERS);
        vector_for_each (reading, &last->readings) {
            assert_true(!reading->has_value || reading->value == reading->pid);
            survivors -= reading->has_value;
        }
        assert_int_equal(survivors, 0);
    }
}

TEST(no_churn_splices_two_processes_or_loses_a_survivor)
{
    churn(false);
    churn(true);
}
