// The parser works on a name's shape: a copy with one byte for each character. Folding marks
// characters as hidden, and keeps count of the width that would be left.
#include "base/folded_name.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/utf8.h"

// How much of a long word stays on each side of a difference.
#define KEPT_BEFORE 8
#define KEPT_AFTER 10

enum mark {
    SHOWN,
    HIDDEN,
    KEPT
};

// In the order in which they are hidden.
enum part_kind {
    PART_ARGUMENTS,
    PART_PARAMETERS,
    PART_PATH,  // The modules in Rust's <a::T as b::Trait>, or the folders of a script.
    PART_TRAIT, // All of b::Trait.
    PART_SCOPE,
};

struct part {
    enum part_kind kind;
    size_t start, end;
};

struct folding {
    char *shape;
    uint8_t *marks;
    size_t length, width;
    size_t own_start, own_end; // The function's own name, without what follows it.
    VECTOR(struct part) parts;
};

static void folding_deinit(struct folding *folding)
{
    free(folding->shape);
    free(folding->marks);
    vector_deinit(&folding->parts);
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

static char before(const char *shape, size_t at)
{
    return (char)(at ? shape[at - 1] : '\0');
}

// The length of the `operator<<` or the like that starts here, or 0.
static size_t operator_length(const char *shape, size_t at)
{
    static const char *const symbols[] = {
        "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">", "/", ""};
    const size_t length = strlen("operator");
    if (shape[at] != 'o' || !text_starts_with(shape + at, "operator") ||
        is_in_word(before(shape, at)) || is_in_word(shape[at + length]))
        return 0;
    const char *const *symbol = symbols;
    while (!text_starts_with(shape + at + length, *symbol))
        symbol++;
    return length + strlen(*symbol);
}

// Returns where the bracket at `at` closes, or else the end of the name. Inside parentheses, and
// after a parenthesis, an angle bracket may be a comparison.
static size_t find_closing(const char *shape, size_t at)
{
    char opening = shape[at], closing = (char)(opening == '<' ? '>' : opening == '[' ? ']' : ')');
    size_t depth = 1, parentheses = 0;
    while (shape[++at]) {
        size_t skipped = operator_length(shape, at);
        if (skipped)
            at += skipped - 1;
        else if (opening == '<' && (shape[at] == '(' || (parentheses && shape[at] == ')')))
            parentheses = shape[at] == '(' ? parentheses + 1 : parentheses - 1;
        else if (parentheses || (opening == '<' && shape[at - 1] == (shape[at] == '<' ? ')' : '-')))
            continue;
        else if (shape[at] == opening)
            depth++;
        else if (shape[at] == closing && !--depth)
            break;
    }
    return at;
}

static void add_part(struct folding *folding, enum part_kind kind, size_t start, size_t end)
{
    if (end > start)
        vector_push(&folding->parts, {kind, start, end});
}

// Adds what is between the bracket and its partner, and returns the partner's position.
static size_t add_list(struct folding *folding, size_t at)
{
    size_t end = find_closing(folding->shape, at);
    add_part(folding, folding->shape[at] == '(' ? PART_PARAMETERS : PART_ARGUMENTS, at + 1, end);
    return end;
}

// Rust's <Type as Trait> is a scope, and its type says more than any argument.
static size_t parse_qualified_type(struct folding *folding, size_t at)
{
    const char *shape = folding->shape;
    size_t end = find_closing(shape, at), path = at + 1, path_end = 0, trait = end;
    while (++at <= end) {
        if (text_starts_with(shape + at, "::")) {
            path_end = at++;
        } else if (!is_in_word(shape[at])) {
            add_part(folding, PART_PATH, path, path_end);
            if (text_starts_with(shape + at, " as "))
                trait = minimum(at + strlen(" as "), end);
            else if (at < end && shape[at] == '<' && is_in_word(shape[at - 1]))
                at = add_list(folding, at);
            path = at + 1;
        }
    }
    add_part(folding, PART_TRAIT, trait, end);
    return end;
}

// Where the script starts in "JS:*parse /app/main.js:10:3" or "py::parse:/app/main.py", or else
// the end of the name.
static size_t find_script(const char *shape, size_t length)
{
    const char *path = strstr(shape, " /") ?: strstr(shape, ":/"), *space = strrchr(shape, ' ');
    size_t digits = length;
    while (isdigit((unsigned char)before(shape, digits)))
        digits--;
    if (space && digits < length && before(shape, digits) == ':' && (!path || space < path))
        path = space;
    return path ? (size_t)(path - shape) : length;
}

// Go and Java divide scopes with dots, but a C compiler marks its copies of a function with them.
static bool is_dotted_scope(const char *shape, size_t at)
{
    static const char *const suffixes[] = {"cold", "constprop",  "isra",    "llvm",
                                           "part", "localalias", "lto_priv"};
    const char *next = shape + at + 1;
    if (!at || (shape[at] != '.' && shape[at] != '/') ||
        !(isalpha((unsigned char)*next) || *next == '_' || *next == '(' || *next == '<'))
        return false;
    for (size_t i = 0; i < ARRAY_COUNT(suffixes); i++)
        if (text_starts_with(next, suffixes[i]) && !is_in_word(next[strlen(suffixes[i])]))
            return false;
    return true;
}

// As in `size_of::<T>`, and not in a scope of Rust's or a constructor of Java's.
static bool opens_rust_arguments(const char *text)
{
    return text_starts_with(text, "::<") && !text_starts_with(text, "::<impl ") &&
           !text_starts_with(text, "::<init>") && !text_starts_with(text, "::<clinit>");
}

static void parse(struct folding *folding)
{
    const char *shape = folding->shape;
    size_t end = find_script(shape, folding->length), scope = 0, operator_end = SIZE_MAX;
    bool has_dots = !strstr(shape, "::") && !strstr(shape, "+0x");
    bool is_conversion = false; // The scopes in `operator std::string` are its type's.
    for (size_t at = 0; at < end; at++) {
        size_t skipped = operator_length(shape, at), separator = 0;
        bool starts_scope = at == folding->own_start;
        bool follows_name = !starts_scope && (shape[at - 1] != ' ' || at - 1 == operator_end);
        if (skipped) {
            operator_end = at + skipped;
            is_conversion = skipped == strlen("operator") && shape[operator_end] == ' ';
            at = operator_end - 1;
        } else if (shape[at] == '<' && (!at || text_starts_with(shape + at, "<impl "))) {
            at = parse_qualified_type(folding, at);
        } else if (strchr("<([", shape[at]) && follows_name) {
            folding->own_end = folding->own_end ?: at;
            is_conversion &= shape[at] != '(';
            at = add_list(folding, at);
        } else if (strchr("([", shape[at])) {
            at = find_closing(shape, at); // (anonymous namespace), or Go's (*Type).
        } else if (opens_rust_arguments(shape + at)) {
            at++;
        } else if (text_starts_with(shape + at, "::")) {
            separator = 2;
        } else {
            separator = has_dots && is_dotted_scope(shape, at);
        }
        if (separator && !is_conversion && at + separator < end) {
            add_part(folding, PART_SCOPE, scope, at);
            scope = at;
            folding->own_start = at + separator;
            folding->own_end = 0;
            at += separator - 1;
        }
    }
    folding->own_end = folding->own_end ?: end;
    const char *file = strrchr(shape + end, '/');
    if (file)
        add_part(folding, PART_PATH, end + 1, (size_t)(file - shape));
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return three_way(a->kind, b->kind)
               ?: (a->kind == PART_SCOPE ? 0 : three_way(b->end - b->start, a->end - a->start))
                      ?: three_way(a->start, b->start);
}

static void hide(struct folding *folding, size_t at)
{
    uint8_t *marks = folding->marks;
    if (marks[at] != SHOWN)
        return;
    marks[at] = HIDDEN;
    folding->width -= (size_t)(at && marks[at - 1] == HIDDEN) + (marks[at + 1] == HIDDEN);
}

static void hide_parts(struct folding *folding, size_t width)
{
    vector_for_each (part, &folding->parts) {
        if (width ? folding->width <= width : part->kind > PART_PARAMETERS)
            return;
        // An ellipsis is no shorter than one character.
        if (!width || part->end - part->start > 1 || part->kind == PART_SCOPE)
            for (size_t at = part->start; at < part->end; at++)
                hide(folding, at);
    }
}

static void keep_word(struct folding *folding, size_t at)
{
    const char *shape = folding->shape;
    size_t start = at, end = minimum(at + 1, folding->length);
    while (at - start < KEPT_BEFORE && is_in_word(before(shape, start)))
        start--;
    while (end - at < KEPT_AFTER && is_in_word(shape[end]))
        end++;
    memset(folding->marks + start, KEPT, end - start);
}

// Cuts a name that is too long even with all its parts hidden. Returns the first character to show.
static size_t cut_own_name(struct folding *folding, size_t width)
{
    size_t first = folding->own_start;
    uint8_t *marks = folding->marks;
    memset(marks, SHOWN, first);
    folding->width = 0;
    for (size_t at = first; at < folding->length; at++)
        folding->width += marks[at] != HIDDEN || !at || marks[at - 1] != HIDDEN;
    // For code without a name, the address says more than the end of the module's name.
    const char *address = strstr(folding->shape + first, "+0x");
    size_t at = address && strlen(address) + 2 <= width ? (size_t)(address - folding->shape)
                                                        : folding->length;
    while (at > first && folding->width > width)
        hide(folding, --at);
    return first;
}

static void folding_init(struct folding *folding, const char *name,
                         const struct name_differences *differences)
{
    size_t size = strlen(name), places[MAX_NAME_DIFFERENCES] = {0};
    *folding = (struct folding){allocate(size + 1, 1), allocate(size + 1, 1)};
    for (const char *next = name; *next;) {
        int32_t character = utf8_next(&next);
        folding->shape[folding->length++] =
            (char)(character > 0 && character < 0x80 ? character : 'x');
        for (size_t i = 0; i < differences->count; i++)
            places[i] += (size_t)(next - name) <= differences->offsets[i];
    }
    folding->width = folding->length;
    for (size_t i = 0; i < differences->count; i++)
        keep_word(folding, places[i]);
    parse(folding);
    vector_sort(&folding->parts, compare_parts);
}

static size_t append_shown(const struct folding *folding, const char *name, size_t first,
                           struct buffer *out)
{
    size_t start = out->count, own = 0;
    for (size_t at = 0; at < folding->length; at++) {
        const char *character = name;
        utf8_next(&name);
        if (at == folding->own_start)
            own = out->count - start;
        if (at >= first && folding->marks[at] != HIDDEN)
            buffer_append(out, character, (size_t)(name - character));
        else if (at >= first && (!at || folding->marks[at - 1] != HIDDEN))
            buffer_append_text(out, ELLIPSIS);
    }
    return own;
}

static bool has_mark(const struct folding *folding, enum mark mark, size_t start, size_t end)
{
    return end > start && memchr(folding->marks + start, mark, end - start);
}

// False, with nothing appended, if there is no room for the differences.
static bool try_to_append(struct buffer *out, const char *name, size_t width,
                          const struct name_differences *differences, size_t *ret)
{
    CLEANUP(folding_deinit) struct folding folding;
    folding_init(&folding, name, differences);
    hide_parts(&folding, width);
    size_t first = width && folding.width > width ? cut_own_name(&folding, width) : 0;
    size_t start = folding.own_start, end = folding.own_end;
    if (differences->count && width &&
        (folding.width > width || !has_mark(&folding, KEPT, first, folding.length) ||
         (has_mark(&folding, HIDDEN, start, end) && !has_mark(&folding, KEPT, start, end))))
        return false;
    *ret = append_shown(&folding, name, first, out);
    return true;
}

size_t append_distinct_name(struct buffer *out, const char *name, size_t width,
                            const struct name_differences *differences)
{
    size_t own = 0;
    struct name_differences fewer = *differences;
    while (!try_to_append(out, name, width, &fewer, &own))
        fewer.count--;
    return own;
}

size_t append_folded_name(struct buffer *out, const char *name, size_t width)
{
    return append_distinct_name(out, name, width, &(struct name_differences){0});
}

bool is_folded_from(const char *folded, const char *name)
{
    const char *gap = strstr(folded, ELLIPSIS);
    if (!gap || strncmp(folded, name, (size_t)(gap - folded)) != 0)
        return false;
    name += gap - folded;
    for (folded = gap + strlen(ELLIPSIS); (gap = strstr(folded, ELLIPSIS));
         folded = gap + strlen(ELLIPSIS)) {
        if (!(name = memmem(name, strlen(name), folded, (size_t)(gap - folded))))
            return false;
        name += gap - folded;
    }
    return text_ends_with(name, folded);
}
