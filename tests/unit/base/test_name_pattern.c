#include <fnmatch.h>

#include "base/name_pattern.h"
#include "base/text.h"
#include "support/harness.h"

TEST(patterns_of_ascii_match_as_those_of_libc_do)
{
    const char *parts[] = {"",     "*",     "?",    "a",           "B",         "\\*",  "[a-c]",
                           "[!a]", "[^]-]", "[]a]", "[[:upper:]]", "[\\]\\\\]", "[*-]", "]"};
    const char *texts[] = {"",   "a",  "b",  "B",    "*",   "]",  "-",
                           "\\", "ab", "aB", "abab", "a]B", "*a-"};
    const size_t count = ARRAY_COUNT(parts);
    for (size_t n = 0; n < count * count * count; n++) {
        AUTO_FREE char *pattern = text_format("%s%s%s", parts[n % count], parts[n / count % count],
                                              parts[n / count / count]);
        for (size_t i = 0; i < 2 * ARRAY_COUNT(texts); i++)
            if (pattern_matches(pattern, texts[i / 2], i % 2) !=
                (fnmatch(pattern, texts[i / 2], i % 2 ? FNM_CASEFOLD : 0) == 0))
                fail_msg("'%s' on '%s'", pattern, texts[i / 2]);
    }
}

TEST(a_bracket_that_never_closes_is_itself)
{
    assert_true(pattern_matches("[a*", "[abc", false));
    assert_true(pattern_matches("[]", "[]", false));
    assert_false(pattern_matches("[a-", "a", false));
}

TEST(a_character_counts_once_however_many_bytes_it_has)
{
    assert_true(pattern_matches("caf?", "café", false));
    assert_false(pattern_matches("caf??", "café", false));
    assert_false(pattern_matches("*[é]", "CAFÉ", false));
    assert_true(pattern_matches("[一-龥]?", "日本", false));
    assert_true(pattern_matches("caf?.log", "caf\xe9.log", false));
    assert_false(pattern_matches("café", "caf\xe9", false));
    assert_false(pattern_matches("*\xa9", "café", false));
}
