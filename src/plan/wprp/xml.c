#include "plan/wprp/xml.h"

#include <ctype.h>
#include <errno.h>
#define XML_DTD // Declares the calls that limit the expansion of entities.
#include <expat.h>
#include <fcntl.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"
#include "os/saved_text.h"
#include "plan/wprp/pasted_text.h"

#define MAX_FILE_SIZE (4 * MIB)
#define MAX_EXPANDED_SIZE (16 * MIB)
#define MAX_DEPTH 32
#define MAX_ATTRIBUTES 64
#define MAX_ENTITIES 256 // Expat recurses for each nested entity.

#define WHITE_SPACE " \t\r\n"

struct reader {
    XML_Parser parser;
    const char *path;
    unsigned skipped_lines;
    struct arena *arena;
    struct remarks *remarks;
    struct error *failure;
    struct element_list finished; // The children so far of each open element, outermost first.
    struct {
        struct element *element;
        size_t first_child;
    } open[MAX_DEPTH];
    unsigned depth, entity_count;
    size_t stored_size;
    bool has_stray_text;
};

static struct place here(const struct reader *reader)
{
    return (struct place){reader->path, reader->skipped_lines +
                                            (unsigned)XML_GetCurrentLineNumber(reader->parser)};
}

static void fail(struct reader *reader, struct error *err)
{
    if (reader->failure)
        error_destroy(err);
    else
        reader->failure = err;
    XML_StopParser(reader->parser, XML_FALSE);
}

static struct error *explain_expansion(const struct reader *reader)
{
    return error_at(here(reader),
                    "entities expand the profile past the limit of %s; write their "
                    "values out",
                    format_size(MAX_EXPANDED_SIZE).text);
}

static const char *store_trimmed(struct reader *reader, const char *text)
{
    char *copy = arena_copy_text(reader->arena, text + strspn(text, WHITE_SPACE));
    size_t length = strlen(copy);
    reader->stored_size += length + 1;
    while (length && strchr(WHITE_SPACE, copy[length - 1]))
        copy[--length] = '\0';
    return copy;
}

static void start_element(void *context, const char *tag, const char **pairs)
{
    struct reader *reader = context;
    size_t count = 0;
    while (pairs[2 * count])
        count++;
    if (reader->depth == MAX_DEPTH)
        fail(reader, error_at(here(reader),
                              "elements are nested past the depth limit of %d; check "
                              "that each one is closed",
                              MAX_DEPTH));
    if (count > MAX_ATTRIBUTES)
        fail(reader, error_at(here(reader), "this element is past the limit of %d attributes",
                              MAX_ATTRIBUTES));
    // The defaults of an ATTLIST multiply too, and Expat does not count those.
    if (reader->stored_size > MAX_EXPANDED_SIZE)
        fail(reader, explain_expansion(reader));
    if (reader->failure)
        return;

    struct element *element = arena_allocate(reader->arena, sizeof(*element));
    struct attribute *attributes = arena_allocate(reader->arena, count * sizeof(*attributes));
    for (size_t i = 0; i < count; i++)
        attributes[i] = (struct attribute){store_trimmed(reader, pairs[2 * i]),
                                           store_trimmed(reader, pairs[2 * i + 1]), here(reader)};
    const char *colon = strchr(tag, ':');
    *element = (struct element){store_trimmed(reader, colon ? colon + 1 : tag), here(reader),
                                .attributes = {attributes, count}};
    reader->stored_size += count * sizeof(*attributes);
    reader->open[reader->depth].element = element;
    reader->open[reader->depth++].first_child = reader->finished.count;
}

static void end_element(void *context, const char *tag)
{
    struct reader *reader = context;
    if (reader->failure)
        return;
    struct element *element = reader->open[--reader->depth].element;
    size_t first = reader->open[reader->depth].first_child;
    element->children.count = reader->finished.count - first;
    if (element->children.count)
        element->children.items =
            arena_copy(reader->arena, reader->finished.items + first,
                       element->children.count * vector_item_size(&reader->finished));
    reader->finished.count = first;
    vector_push(&reader->finished, element);
}

static void see_text(void *context, const char *text, int length)
{
    struct reader *reader = context;
    for (int i = 0; i < length && !reader->has_stray_text; i++) {
        if (strchr(WHITE_SPACE "\u00a0", text[i]))
            continue;
        reader->has_stray_text = true;
        remarks_warn(reader->remarks,
                     "%s:%u: text between elements was ignored; a value goes in Value=\"...\"",
                     reader->path, here(reader).line);
    }
}

static void declare_entity(void *context, const char *name, int is_parameter, const char *value,
                           int length, const char *base, const char *system_id,
                           const char *public_id, const char *notation)
{
    struct reader *reader = context;
    if (!value)
        fail(reader, error_at(here(reader),
                              "'%s' is an external entity, and those are never "
                              "loaded; put its text in the profile",
                              name));
    else if (++reader->entity_count > MAX_ENTITIES)
        fail(reader, error_at(here(reader),
                              "this is past the limit of %d entities; write their "
                              "values out",
                              MAX_ENTITIES));
}

// Where declarations go unread, Expat would drop an unknown entity from a value silently.
static int refuse_unread_declarations(void *context)
{
    struct reader *reader = context;
    fail(reader, error_at(here(reader), "external DTDs and parameter entities are never loaded; "
                                        "remove this from the DOCTYPE"));
    return XML_STATUS_ERROR;
}

// What Expat calls an invalid token is nearly always one of a few typing mistakes. `at` is in
// `text`.
static const char *guess_typo(const char *text, const char *at)
{
    if (*at && (unsigned char)*at < ' ' && !strchr(WHITE_SPACE, *at))
        return "there is a control character";
    if (at - text >= 2 && text_starts_with(at - 2, "--"))
        return "a comment may not hold --";
    const char *before = at;
    while (before > text && isalnum((unsigned char)before[-1]))
        before--;
    if (before > text && before[-1] == '&')
        return "an & must be written &amp;";
    if (at > text && at[-1] == '=')
        return "a value needs quotes around it";
    return *at == '<' ? "a quote or a tag before this < is not closed"
                      : "a character is out of place";
}

static struct error *explain_syntax(const struct reader *reader, const char *text)
{
    enum XML_Error code = XML_GetErrorCode(reader->parser);
    if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
        return explain_expansion(reader);
    if (reader->depth && (code == XML_ERROR_TAG_MISMATCH || code == XML_ERROR_NO_ELEMENTS)) {
        const struct element *open = reader->open[reader->depth - 1].element;
        return error_at(here(reader), "%s: the %s of line %u is not closed; add </%s>",
                        code == XML_ERROR_NO_ELEMENTS ? "the file ends early" : "mismatched tag",
                        open->tag, open->place.line, open->tag);
    }
    if (code == XML_ERROR_NO_ELEMENTS)
        return error_at(here(reader), "the file is empty, or has no element; give a .wprp profile");
    return error_at(here(reader), "this is not XML: %s, at column %lu; correct it there",
                    code == XML_ERROR_INVALID_TOKEN
                        ? guess_typo(text, text + XML_GetCurrentByteIndex(reader->parser))
                        : XML_ErrorString(code),
                    (unsigned long)XML_GetCurrentColumnNumber(reader->parser) + 1);
}

struct error *xml_parse(const char *path, const char *text, struct arena *arena,
                        struct remarks *remarks, const struct element **ret_root)
{
    // XML allows nothing before its declaration, but pasting often leaves a line there.
    const char *start = text + strspn(text, WHITE_SPACE);
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser)
        out_of_memory(strlen(text));
    struct reader reader = {parser, path, line_at(text, start) - 1, arena, remarks};
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, see_text);
    XML_SetEntityDeclHandler(parser, declare_entity);
    XML_SetNotStandaloneHandler(parser, refuse_unread_declarations);
    XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, MAX_EXPANDED_SIZE);
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, 1);
    if (XML_Parse(parser, start, (int)strlen(start), true) == XML_STATUS_OK)
        *ret_root = reader.finished.items[0];
    else if (!reader.failure)
        reader.failure = explain_syntax(&reader, start);
    vector_deinit(&reader.finished);
    XML_ParserFree(parser);
    return reader.failure;
}

static struct error *read_limited(const char *path, struct buffer *ret)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_advice(error_system(errno, "cannot open %s", path), "give a .wprp profile");
    int failure = file_read_limited(fd, MAX_FILE_SIZE, ret);
    if (failure == EFBIG)
        return error_failure("%s is past the size limit of %s for a profile; split it", path,
                             format_size(MAX_FILE_SIZE).text);
    if (failure)
        return error_advice(error_system(failure, "cannot read %s", path), "give a .wprp profile");
    return NULL;
}

static void keep_encoding(void *context, const char *version, const char *encoding, int standalone)
{
    if (encoding)
        buffer_append_text(context, encoding);
}

static void read_declared_encoding(const char *text, struct buffer *ret)
{
    XML_Parser parser = XML_ParserCreate("UTF-8");
    if (!parser)
        out_of_memory(strlen(text));
    XML_SetUserData(parser, ret);
    XML_SetXmlDeclHandler(parser, keep_encoding);
    text += strspn(text, WHITE_SPACE);
    XML_Parse(parser, text, (int)(strchrnul(text, '>') - text) + 1, false);
    XML_ParserFree(parser);
}

// A declaration is often left over from before the file was converted, so it only replaces a guess.
static struct error *decode(const char *path, struct bytes stored, const char *encoding,
                            struct remarks *remarks, struct buffer *ret)
{
    struct decoding decoding;
    struct error *err = saved_text_decode(stored, encoding, ret, &decoding);
    if (err)
        return error_context(err, "%s", path);
    AUTO_VECTOR struct buffer declared = {0};
    if (decoding.is_guess)
        read_declared_encoding(buffer_text(ret), &declared);
    if (declared.count && strncasecmp(buffer_text(&declared), "utf", 3) != 0) {
        err = saved_text_decode(stored, buffer_text(&declared), ret, &decoding);
        if (err) {
            error_destroy(err);
            return error_at(
                (struct place){path, 1},
                "the encoding %s is not known here; give --encoding, or save the profile as UTF-8",
                buffer_text(&declared));
        }
    }
    bool is_flawed = !decoding.is_guess && (decoding.has_flaw || decoding.is_cut);
    if (is_flawed || decoding.zero_line)
        return error_at((struct place){path, is_flawed ? decoding.odd_line : decoding.zero_line},
                        "this is not text in %s; give --encoding, or save the profile as UTF-8",
                        decoding.encoding);
    if (decoding.is_guess)
        remarks_warn(remarks,
                     "%s:%u: this is not UTF-8, so the file was read as %s; if names look wrong, "
                     "give --encoding",
                     path, decoding.odd_line, decoding.encoding);
    return NULL;
}

struct error *xml_read_file(const char *path, const char *encoding, struct arena *arena,
                            struct remarks *remarks, const struct element **ret_root)
{
    AUTO_VECTOR struct buffer stored = {0};
    AUTO_VECTOR struct buffer decoded = {0};
    AUTO_VECTOR struct buffer straight = {0};
    TRY(read_limited(path, &stored));
    TRY(decode(path, buffer_bytes(&stored), encoding, remarks, &decoded));
    straighten_markup(path, buffer_text(&decoded), remarks, &straight);
    return xml_parse(path, buffer_text(&straight), arena, remarks, ret_root);
}
