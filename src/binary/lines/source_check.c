#include "binary/lines/source_check.h"

#include <ctype.h>

#include "base/numbers.h"
#include "base/text.h"

// From libiberty. Distributions do not install its header.
void *md5_buffer(const char *buffer, size_t size, void *result);

uint64_t source_digest_of_md5(const uint8_t md5[16])
{
    uint32_t start;
    memcpy(&start, md5, sizeof(start));
    return start ?: 1;
}

uint64_t source_digest(struct bytes text)
{
    uint32_t md5[4];
    md5_buffer(text.size ? (const char *)text.data : "", text.size, md5);
    return source_digest_of_md5((const uint8_t *)md5);
}

bool source_has_digest(struct bytes text, uint64_t digest)
{
    if (source_digest(text) == digest)
        return true;
    AUTO_VECTOR struct buffer plain = {0}, windows = {0};
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\r')
            continue;
        if (text.data[i] == '\n')
            vector_push(&windows, '\r');
        vector_push(&windows, text.data[i]);
        vector_push(&plain, text.data[i]);
    }
    return source_digest(buffer_bytes(&plain)) == digest ||
           source_digest(buffer_bytes(&windows)) == digest;
}

uint64_t find_source_digest(const struct line_results *results, const char *path)
{
    uint32_t id = string_pool_find(&results->paths, path);
    return id ? results->files.items[id - 1].digest : 0;
}

void source_checker_deinit(struct source_checker *checker)
{
    line_query_deinit(&checker->query);
    line_results_deinit(&checker->evidence);
}

bool source_is_older(const struct source_checker *checker, const struct stat *status)
{
    if (!checker->binary)
        return false;
    struct timespec source = status->st_mtim,
                    built = binary_header(checker->binary)->status.st_mtim;
    return (three_way(source.tv_sec, built.tv_sec) ?: three_way(source.tv_nsec, built.tv_nsec)) <=
           0;
}

static bool is_in_word(uint8_t character)
{
    return isalnum(character) || character == '_';
}

static bool starts_token(struct bytes line, size_t at)
{
    // Compilers do not agree on how to count what is not ASCII.
    for (size_t i = 0; i < minimum(at, line.size); i++)
        if (line.data[i] >= 0x80)
            return true;
    uint8_t previous = at && at <= line.size ? line.data[at - 1] : ' ';
    // Rust puts the end of a scope just after its closing character.
    if (previous && strchr("};)", previous))
        return true;
    return at < line.size && !isspace(line.data[at]) &&
           !(is_in_word(line.data[at]) && is_in_word(previous));
}

// The lines of a grammar are named by #line, but the columns are those of the generated code.
static bool has_own_columns(const char *path)
{
    const char *dot = strrchr(path_base_name(path), '.');
    return !dot || !text_is_among(dot + 1, "y yy l ll rl re pyx pxd pxi vala nim cob cbl");
}

static enum source_match check_positions(const struct file_evidence *file, bool uses_columns,
                                         struct bytes text)
{
    AUTO_VECTOR VECTOR(struct bytes) lines = {0};
    for (struct cursor rest = cursor_over(text); rest.left;) {
        const uint8_t *end = memchr(rest.next, '\n', rest.left);
        vector_push(&lines, cursor_bytes(&rest, end ? (size_t)(end + 1 - rest.next) : rest.left));
    }
    enum source_match match = SOURCE_UNCHECKED;
    vector_for_each (position, &file->positions) {
        bool has_column = uses_columns && position->column;
        size_t line = position->line - 1;
        if (line >= lines.count ||
            (has_column && !starts_token(lines.items[line], position->column - 1)))
            return SOURCE_DIFFERENT;
        match = has_column ? SOURCE_SAME : match;
    }
    return match;
}

enum source_match source_check(struct source_checker *checker, const char *path, struct bytes text)
{
    if (!checker->has_asked) {
        checker->has_asked = checker->query.wants_positions = true;
        line_query_sort(&checker->query);
        error_destroy(binary_read_lines(checker->binary, checker->search, &checker->query,
                                        &checker->evidence));
    }
    uint32_t id = string_pool_find(&checker->evidence.paths, path);
    if (!id)
        return SOURCE_UNCHECKED;
    const struct file_evidence *file = &checker->evidence.files.items[id - 1];
    if (file->digest)
        return source_has_digest(text, file->digest) ? SOURCE_SAME : SOURCE_DIFFERENT;
    return check_positions(file, has_own_columns(path), text);
}
