#include "plan/wprp/file.h"

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "plan/wprp/builtin.h"
#include "plan/wprp/choice.h"
#include "plan/wprp/inheritance.h"
#include "plan/wprp/xml.h"

#define MAX_STEPS 20000000
#define STEPS_TO_COMPILE_ELEMENT 50
#define MAX_PROFILES 1000

static const char *const definition_tags[] = {
    "Profile",
    "SystemCollector",
    "EventCollector",
    "HeapEventCollector",
    "SystemProvider",
    "EventProvider",
    "HeapEventProvider",
    "HardwareCounter",
    "MicroArchitecturalConfig",
};

const char *definition_tag(const struct element *element, bool *ret_is_reference)
{
    for (size_t i = 0; i < ARRAY_COUNT(definition_tags); i++) {
        size_t length = strlen(definition_tags[i]);
        if (strncasecmp(element->tag, definition_tags[i], length) != 0)
            continue;
        *ret_is_reference = same_name(element->tag + length, "Id");
        if (*ret_is_reference || !element->tag[length])
            return definition_tags[i];
    }
    *ret_is_reference = false;
    return NULL;
}

void wprp_deinit(struct wprp *file)
{
    vector_deinit(&file->profiles);
    vector_deinit(&file->definitions);
    string_pool_deinit(&file->keys);
    arena_deinit(&file->arena);
}

struct error *wprp_spend(struct wprp *file, size_t steps, struct place place)
{
    file->steps += steps;
    if (file->steps > MAX_STEPS)
        return error_at(place,
                        "lists and their inheritance are past the limit of %s steps; split "
                        "the file",
                        format_count(MAX_STEPS).text);
    return NULL;
}

// Valid until the next call.
static struct definition *definition_slot(struct wprp *file, const char *tag, const char *id)
{
    AUTO_FREE char *key = text_format("%s:%s", tag, id);
    return vector_slot(&file->definitions, string_pool_id(&file->keys, key) - 1);
}

// A provider can be defined where it is used, so definitions are at any depth.
// NOLINTNEXTLINE(misc-no-recursion): bounded by the depth of elements.
static struct error *index_definitions(struct wprp *file, const struct element *parent)
{
    vector_for_each (child, &parent->children) {
        bool is_reference;
        const char *tag = definition_tag(*child, &is_reference), *id = element_text(*child, "Id");
        if (tag && !is_reference && element_is(parent, "Profiles"))
            TRY(element_required_text(*child, "Id", &id));
        if (tag && !is_reference && id) {
            struct definition *slot = definition_slot(file, tag, id);
            if (slot->written && element_is(parent, "Profiles"))
                remarks_warn(file->remarks,
                             "%s:%u: the id '%s' is that of line %u too, and refers to the first",
                             file->path, (*child)->place.line, id, slot->written->place.line);
            slot->written = slot->written ?: *child;
        }
        TRY(index_definitions(file, *child));
    }
    return NULL;
}

// Takes an id that differs only in letter case, or else one of WPR's own.
static struct error *find_elsewhere(struct wprp *file, const char *tag, const char *id,
                                    struct place place, const struct element **ret)
{
    TRY(wprp_spend(file, file->definitions.count, place));
    AUTO_VECTOR struct text_vector ids = {0};
    vector_for_each (definition, &file->definitions) {
        if (!definition->written || !element_is(definition->written, tag))
            continue;
        *ret = definition->written;
        vector_push(&ids, element_text(*ret, "Id"));
        if (same_name(*vector_last(&ids), id))
            return NULL;
    }
    AUTO_FREE char *builtin = builtin_definition(tag, id);
    AUTO_FREE char *near = suggest_names(id, &ids);
    // WPR's event providers are known only by a pattern, which a typo may fit too.
    if (builtin && near && text_equal(tag, "EventProvider"))
        remarks_warn(file->remarks, "%s:%u: '%s' was taken for one of WPR's own; did you mean %s?",
                     place.path, place.line, id, near);
    if (builtin)
        return xml_parse("(built in)", builtin, &file->arena, file->remarks, ret);
    if (near)
        return error_at(place, "no %s has the id '%s'; did you mean %s?", tag, id, near);
    return error_at(place,
                    "no %s has the id '%s', in this file or among WPR's own; define it, or "
                    "remove what refers to it",
                    tag, id);
}

static struct error *check_chain(const struct wprp *file, const struct element *next,
                                 struct place place)
{
    AUTO_VECTOR struct buffer cycle = {0};
    for (unsigned i = 0; i < file->chain_length; i++)
        if (cycle.count || file->chain[i] == next)
            buffer_printf(&cycle, "%s -> ", element_text(file->chain[i], "Id"));
    if (cycle.count)
        return error_at(place, "inheritance goes in a cycle: %s%s; remove one Base",
                        buffer_text(&cycle), element_text(next, "Id"));
    if (file->chain_length == MAX_CHAIN_LENGTH)
        return error_at(place, "inheritance is past the depth limit of %d; inherit more directly",
                        MAX_CHAIN_LENGTH);
    return NULL;
}

struct error *wprp_resolve(struct wprp *file, const char *tag, const char *id,
                           const struct element *user, const struct element **ret)
{
    struct definition found = *definition_slot(file, tag, id);
    if (!found.written)
        TRY(find_elsewhere(file, tag, id, user->place, &found.written));
    if (!found.resolved) {
        TRY(check_chain(file, found.written, user->place));
        file->chain[file->chain_length++] = found.written;
        TRY(inherit(file, found.written, &found.resolved));
        file->chain_length--;
        *definition_slot(file, tag, id) = found;
    }
    *ret = found.resolved;
    return NULL;
}

struct error *wprp_resolve_builtin(struct wprp *file, const char *id, const struct element **ret)
{
    return wprp_resolve(file, "Profile", id, &(struct element){.place = {id}}, ret);
}

static struct error *resolve_section(struct wprp *file, const struct element *section)
{
    vector_for_each (child, &section->children) {
        bool is_reference;
        const char *tag = definition_tag(*child, &is_reference);
        if (!tag || is_reference)
            continue;
        const char *id = element_text(*child, "Id");
        const struct element *resolved;
        if (definition_slot(file, tag, id)->written == *child)
            TRY(wprp_resolve(file, tag, id, *child, &resolved));
        else
            TRY(inherit(file, *child, &resolved));
        if (!element_is(resolved, "Profile"))
            continue;
        TRY(check_profile_label(resolved));
        TRY(wprp_spend(file, resolved->descendant_count * STEPS_TO_COMPILE_ELEMENT,
                       resolved->place));
        if (file->profiles.count == MAX_PROFILES)
            return error_at(resolved->place,
                            "this is past the limit of %d profiles; split the file", MAX_PROFILES);
        vector_push(&file->profiles, resolved);
    }
    return NULL;
}

struct error *wprp_load(struct wprp *file, const char *path, const char *encoding,
                        struct remarks *remarks)
{
    file->remarks = remarks;
    file->path = arena_copy_text(&file->arena, path);
    TRY(xml_read_file(file->path, encoding, &file->arena, remarks, &file->root));
    if (!element_is(file->root, "WindowsPerformanceRecorder"))
        return error_at(file->root->place,
                        "this is no .wprp profile: it starts with <%s>, and one starts with "
                        "<WindowsPerformanceRecorder>",
                        file->root->tag);
    TRY(index_definitions(file, file->root));
    vector_for_each (section, &file->root->children)
        if (element_is(*section, "Profiles"))
            TRY(resolve_section(file, *section));
    if (!file->profiles.count)
        remarks_warn(remarks, "%s has no <Profile> within <Profiles>", path);
    return NULL;
}
