#include "base/folded_name.h"
#include "base/text.h"
#include "base/utf8.h"
#include "support/harness.h"

#define EXECUTOR                                                                                   \
    "std::__detail::_Executor<char const*, std::allocator<std::sub_match<char const*> >, "         \
    "std::regex_traits<char>, true>::_M_dfs"

static void assert_folds(const char *name, size_t width, const char *expected, const char *own)
{
    AUTO_VECTOR struct buffer out = {0};
    buffer_append_text(&out, "> ");
    size_t offset = append_folded_name(&out, name, width);
    assert_string_equal(buffer_text(&out) + 2, expected);
    assert_string_equal(buffer_text(&out) + 2 + offset, own ?: expected);
}

TEST(a_name_loses_arguments_then_parameters_then_scopes_then_its_end)
{
    const char *name = "ns::Map<long, long>::find<int>(char const*) const";
    assert_folds(name, 49, name, "find<int>(char const*) const");
    assert_folds(name, 48, "ns::Map<…>::find<int>(char const*) const",
                 "find<int>(char const*) const");
    assert_folds(name, 39, "ns::Map<…>::find<…>(char const*) const", "find<…>(char const*) const");
    assert_folds(name, 37, "ns::Map<…>::find<…>(…) const", "find<…>(…) const");
    assert_folds(name, 27, "…::Map<…>::find<…>(…) const", "find<…>(…) const");
    assert_folds(name, 26, "…::find<…>(…) const", "find<…>(…) const");
    assert_folds(EXECUTOR, 40, "std::__detail::_Executor<…>::_M_dfs", "_M_dfs");
    assert_folds(EXECUTOR, 6, "_M_dfs", NULL);
    assert_folds(EXECUTOR, 5, "_M_d…", NULL);
    assert_folds(EXECUTOR, 1, "…", NULL);
}

TEST(the_brackets_of_an_operator_open_and_close_nothing)
{
    const char *symbols[] = {"<", "<<", "<=", "<=>", ">", ">>=", "->", "->*", "()", "[]"};
    for (size_t i = 0; i < ARRAY_COUNT(symbols); i++) {
        AUTO_FREE char *name = text_format("A<int>::operator%s(B<int>)", symbols[i]);
        AUTO_FREE char *folded = text_format("A<…>::operator%s(…)", symbols[i]);
        assert_folds(name, 0, folded, folded + strlen("A<…>::"));
    }
    assert_folds("A::operator new[](int)", 0, "A::operator new[](…)", "operator new[](…)");
    assert_folds("std::operator<< <char>", 0, "std::operator<< <…>", "operator<< <…>");
    assert_folds("A<&B::operator<, int>::f", 0, "A<…>::f", "f");
    assert_folds("A<((1)>(2)), (1)<(2)>::f", 0, "A<…>::f", "f");
    assert_folds("A::operator std::vector<int>", 0, "A::operator std::vector<…>",
                 "operator std::vector<…>");
}

TEST(lambdas_and_anonymous_namespaces_are_scopes)
{
    assert_folds("(anonymous namespace)::run(int)::{lambda(a::b)#1}::operator()", 0,
                 "(anonymous namespace)::run(…)::{lambda(…)#1}::operator()", "operator()");
    assert_folds("(anonymous namespace)::run", 10, "…::run", "run");
}

TEST(rust_keeps_the_type_of_a_traits_method)
{
    const char *name = "<alloc::vec::Vec<fn(u8) -> u8> as core::ops::drop::Drop>::drop";
    assert_folds(name, 0, "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop", "drop");
    assert_folds(name, 30, "<…::Vec<…> as …::Drop>::drop", "drop");
    assert_folds(name, 24, "<…::Vec<…> as …>::drop", "drop");
    assert_folds(name, 12, "…::drop", "drop");
    assert_folds("core::ptr::drop_in_place::<a::B>", 0, "core::ptr::drop_in_place::<…>",
                 "drop_in_place::<…>");
    assert_folds("core::str::<impl str>::find", 0, "core::str::<impl str>::find", "find");
}

TEST(other_languages_keep_their_own_names_too)
{
    assert_folds("github.com/a/b.(*Tree[go.shape.int]).Insert", 12, "….Insert", "Insert");
    assert_folds("main.Map[go.shape.int]", 0, "main.Map[…]", "Map[…]");
    assert_folds("java.util.HashMap.get(java.lang.Object)", 20, "….HashMap.get(…)", "get(…)");
    assert_folds("Ljava/util/HashMap;::<init>", 0, "Ljava/util/HashMap;::<init>", "<init>");
    assert_folds("JS:*parse /srv/app/lib/main.js:10:3", 26, "JS:*parse …/main.js:10:3", NULL);
    assert_folds("parse_request.constprop.0", 14, "parse_request…", NULL);
    assert_folds("libstdc++.so.6.0.30+0x1234", 14, "libstd…+0x1234", NULL);
    assert_folds("größe::maß<ä, ö>", 13, "größe::maß<…>", "maß<…>");
}

TEST(a_difference_stays_unless_the_own_name_needs_its_room)
{
    struct name_differences differences = {{strlen(EXECUTOR) - strlen("true>::_M_dfs")}, 1};
    AUTO_VECTOR struct buffer out = {0};
    append_distinct_name(&out, EXECUTOR, 30, &differences);
    assert_string_equal(buffer_text(&out), "…::_Executor<…true>::_M_dfs");
    assert_true(is_folded_from(buffer_text(&out), EXECUTOR));
    assert_false(is_folded_from("…::_Executor<…false>::_M_dfs", EXECUTOR));
    out.count = 0;
    append_distinct_name(&out, EXECUTOR, 9, &differences);
    assert_string_equal(buffer_text(&out), "…::_M_dfs");
}

TEST(any_text_fits_its_width)
{
    const char *pieces[] = {"<", ">", "(",  ")",        "[",    "]", "::",  ".",      " ",    "/",
                            "-", "é", "ab", "operator", " as ", ":", "+0x", "<impl ", "\xff", "1"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        AUTO_VECTOR struct buffer name = {0}, out = {0};
        for (uint64_t left = random_next(&seed) % 16; left; left--)
            buffer_append_text(&name, pieces[random_next(&seed) % ARRAY_COUNT(pieces)]);
        size_t width = 1 + random_next(&seed) % 20, length = 0;
        struct name_differences differences = {{random_next(&seed) % 30}, round % 2};
        size_t own = append_distinct_name(&out, buffer_text(&name), width, &differences);
        for (const char *next = buffer_text(&out); *next; length++)
            utf8_next(&next);
        assert_in_range(length, name.count > 0, width);
        assert_in_range(own, 0, out.count);
    }
}

TEST(a_huge_name_is_folded_whether_or_not_it_is_balanced)
{
    const char *pieces[] = {"a<", "a(", "a<bc>::", "<a<b", ">", "::<impl "};
    for (size_t i = 0; i < ARRAY_COUNT(pieces); i++) {
        AUTO_VECTOR struct buffer name = {0}, out = {0};
        while (name.count < 1000000)
            buffer_append_text(&name, pieces[i]);
        append_folded_name(&out, buffer_text(&name), 40);
        assert_in_range(out.count, 1, 40 * strlen(ELLIPSIS));
    }
}
