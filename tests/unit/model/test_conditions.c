#include "base/numbers.h"
#include "model/conditions.h"
#include "support/harness.h"

static bool holds(const char *text, enum field_kind kind, struct event_value value)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct buffer scratch = {0};
    struct field_condition condition;
    assert_succeeds(field_condition_parse(text, &arena, &condition));
    return field_condition_holds(&condition, &(struct event_field){"", kind}, value, &scratch);
}

TEST(a_number_is_compared_with_a_time_or_a_size)
{
    assert_true(holds("duration_ns>10ms", FIELD_UNSIGNED, event_number(10000001)));
    assert_false(holds("duration_ns>10ms", FIELD_UNSIGNED, event_number(10000000)));
    assert_true(holds("duration_ns = 1.5 us", FIELD_UNSIGNED, event_number(1500)));
    assert_true(holds("skew_ns<-1ms", FIELD_SIGNED, event_number((uint64_t)-1000001)));
    assert_true(holds("bytes=4K", FIELD_UNSIGNED, event_number(4096)));
    assert_false(holds("bytes >= 4K", FIELD_UNSIGNED, event_number(4095)));
    assert_true(holds("mask=0x4B", FIELD_HEX, event_number(75)));
    assert_false(holds("id=9007199254740993", FIELD_UNSIGNED, event_number(9007199254740992)));
}

TEST(text_is_compared_as_it_was_typed)
{
    assert_true(holds("size=4K", FIELD_TEXT, event_text("4K")));
    assert_false(holds("size=4K", FIELD_TEXT, event_text("4096")));
    assert_true(holds("limit_ns=5ms", FIELD_TEXT, event_text("5ms")));
    assert_true(holds("pid_ns=host", FIELD_TEXT, event_text("host")));
    assert_true(holds("msg=disk full", FIELD_TEXT, event_text("disk full")));
}

TEST(within_tells_a_name_from_its_comparison)
{
    static const char *const cases[][2] = {
        {"Order", "Order"},
        {"Shop:Order > 10ms", "Shop:Order"},
        {"Order>10ms", "Order"},
        {" slow order >= 10.5 ms ", "slow order"},
        {"std::array<int, 5>::at", "std::array<int, 5>::at"},
        {"sum<set<int> >", "sum<set<int> >"},
        {"sum<set<int> > > 10ms", "sum<set<int> >"},
        {"sum<3>>10ms", "sum<3>"},
        {"Key::operator<", "Key::operator<"},
        {"Key::operator> > 10ms", "Key::operator>"},
        {"Key::~Key", "Key::~Key"},
        {"\"GET /?page=2\"", "GET /?page=2"},
        {"'a > b' > 10ms", "a > b"},
    };
    CLEANUP(arena_deinit) struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct duration_condition within;
        assert_succeeds(duration_condition_parse(cases[i][0], &arena, &within));
        assert_string_equal(within.name, cases[i][1]);
        assert_true(duration_condition_holds(&within, 11 * NS_PER_MS));
        assert_int_equal(duration_condition_holds(&within, 10 * NS_PER_MS),
                         !strstr(cases[i][0], "ms"));
    }
}

TEST(within_names_an_activity_with_or_without_its_provider)
{
    assert_true(duration_condition_names(&(struct duration_condition){"ord*"}, "Shop", "Order"));
    assert_true(
        duration_condition_names(&(struct duration_condition){"shop:Order"}, "Shop", "Order"));
    assert_true(duration_condition_names(&(struct duration_condition){"a::b"}, "probe", "a::b"));
    assert_false(duration_condition_names(&(struct duration_condition){"Shop*"}, "Shop", "Order"));
}

TEST(within_refuses_a_comparison_that_is_not_of_a_time)
{
    static const char *const cases[] = {"",           "> 5ms",          "Order >",
                                        "Order > 10", "Order>10",       "Order > slow",
                                        "Order > 4K", "Order ~ 5ms",    "Order => 5ms",
                                        "\"Order",    "\"Order\" slow", "Order > 1ms and < 2ms"};
    CLEANUP(arena_deinit) struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct error *err =
            duration_condition_parse(cases[i], &arena, &(struct duration_condition){0});
        assert_non_null(err);
        error_destroy(err);
    }
}
