// Spends its time in two functions whose long names differ only in one template argument.
#include <map>
#include <string>

namespace engine
{
namespace detail
{
template <typename Table, bool is_greedy> struct Matcher {
    __attribute__((noipa)) static void advance()
    {
        for (volatile long i = 0; i < 40000000; i = i + 1)
            continue;
    }
    __attribute__((noipa)) static void search()
    {
        advance();
    }
};
} // namespace detail
} // namespace engine

int main()
{
    using Table = std::map<std::string, std::string>;
    engine::detail::Matcher<Table, true>::search();
    engine::detail::Matcher<Table, false>::search();
}
