// Keeps one cc1plus busy for longer than `top` is measured: each round of the template compiles the
// regex engine again.
#include <regex>

template <int round> struct traits : std::regex_traits<char> {
};

template <int round> int count_matches(const char *text)
{
    return std::regex_search(text, std::basic_regex<char, traits<round>>("a+b")) +
           count_matches<round - 1>(text);
}

template <> int count_matches<0>(const char *text)
{
    return 0;
}

int main(int count, char **arguments)
{
#ifdef __clang_analyzer__ // The linter would take as long as the compiler.
    return count_matches<1>(arguments[0]);
#else
    return count_matches<24>(arguments[0]);
#endif
}
