// A symbol, and after its terminator the string table of its binary.
#include "binary/demangle.h"
#include "base/text.h"
#include "base/utf8.h"
#include "harness.h"

static void require_printable(const char *text)
{
    REQUIRE(strlen(text) <= MAX_DEMANGLED_SIZE + strlen("@plt"));
    while (*text)
        REQUIRE(utf8_next(&text) >= ' ');
}

void fuzz(struct bytes input)
{
    struct cursor rest = cursor_over(input);
    AUTO_FREE char *symbol = text_copy(cursor_string(&rest));
    CLEANUP(language_marks_deinit) struct language_marks marks = {0};
    if (rest.left)
        language_marks_add(&marks, cursor_bytes(&rest, rest.left));
    CLEANUP(function_name_deinit) struct function_name function;
    function_name_init(&function, symbol, &marks);
    if (strncmp(function.name, symbol, strcspn(symbol, "@")) != 0)
        require_printable(function.name);
    if (function.signature)
        require_printable(function.signature);
}
