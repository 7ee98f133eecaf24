// Free Pascal: `UNIT$_$CLASS_$_OUTER$TYPE_$$_NAME$TYPE$TYPE$$RESULT`. The compiler has put it all
// in upper case.
#include "binary/demangle/demangler.h"

#define BEFORE_SCOPE "$_$"
#define AFTER_CLASS "_$_"
#define BEFORE_NAME "_$$_"

// Appends the identifier up to the types of its parameters or of a generic's arguments, which
// follow a $.
static const char *append_identifier(const char *text, struct buffer *out)
{
    size_t size = strcspn(text, "$");
    buffer_append(out, text, size);
    return text + size;
}

static void append_scopes(char *scopes, struct buffer *out)
{
    const char *separator = BEFORE_SCOPE;
    for (char *next; *scopes; scopes = next, separator = AFTER_CLASS) {
        char *end = strstr(scopes, separator);
        next = end ? end + strlen(separator) : strchr(scopes, '\0');
        if (end)
            *end = '\0';
        append_identifier(scopes, out);
        vector_push(out, '.');
    }
}

// The types of a long list are replaced by a checksum, which also tells overloads apart.
static void append_parameters(const char *types, struct buffer *out)
{
    vector_push(out, '(');
    for (const char *next = types; next[0] == '$' && next[1] && next[1] != '$';) {
        buffer_append_text(out, next == types ? "" : ", ");
        next = append_identifier(next + 1, out);
    }
    vector_push(out, ')');
}

bool demangle_pascal(const char *symbol, struct language_marks *marks, struct demangled *ret)
{
    const char *mark = strstr(symbol, BEFORE_NAME);
    if (!mark || !is_one_of(*symbol, UPPER_CASE) ||
        !consists_of(symbol, UPPER_CASE LOWER_CASE DIGITS "_$."))
        return false;
    AUTO_FREE char *scopes = text_format("%.*s", (int)(mark - symbol), symbol);
    append_scopes(scopes + (text_starts_with(scopes, "P$") ? 2 : 0), &ret->name);
    const char *name = mark + strlen(BEFORE_NAME);
    if (*name == '$')
        buffer_append_text(&ret->name, "operator ");
    const char *types = append_identifier(name + (*name == '$'), &ret->name);
    buffer_append(&ret->signature, ret->name.items, ret->name.count);
    append_parameters(types, &ret->signature);
    return *name;
}
