// Two kinds of element alternate, at every depth of a profile. An object, such as a provider, has
// fields, which are told apart by their tags. A field, such as Keywords, has items, which are told
// apart by their values, and are objects again. So two rules cover every element, known or not:
//
//   Profile > Collectors > EventCollectorId > EventProviders > EventProviderId > Keywords > Keyword
#include "plan/wprp/inheritance.h"

#include "base/numbers.h"
#include "base/text.h"

#define STEPS_TO_MAKE_ELEMENT 16

enum operation {
    OPERATION_SET,
    OPERATION_ADD,
    OPERATION_REMOVE,
};

struct attribute_list VECTOR_OF(struct attribute);

static struct error *lay_object(struct wprp *file, const struct element *under,
                                const struct element *over, bool is_inherited,
                                const struct element **ret);

static void set_attribute(struct attribute_list *list, struct attribute attribute)
{
    vector_for_each (known, list) {
        if (same_name(known->name, attribute.name)) {
            *known = attribute;
            return;
        }
    }
    vector_push(list, attribute);
}

// An element with the attributes of both, and these children. `under` may be NULL.
static struct error *combine(struct wprp *file, const struct element *under,
                             const struct element *over, const struct element_list *children,
                             const struct element **ret)
{
    bool is_reference;
    const char *tag = definition_tag(over, &is_reference);
    AUTO_VECTOR struct attribute_list attributes = {0};
    for (size_t i = 0; under && i < under->attributes.count; i++)
        if (!same_name(under->attributes.items[i].name, "Default"))
            vector_push(&attributes, under->attributes.items[i]);
    vector_for_each (attribute, &over->attributes)
        if (!text_is_among(attribute->name, is_reference ? "Operation Value" : "Operation Base"))
            set_attribute(&attributes, *attribute);
    TRY(wprp_spend(
        file, STEPS_TO_MAKE_ELEMENT + children->count + attributes.count * over->attributes.count,
        over->place));

    struct element *result = arena_allocate(&file->arena, sizeof(*result));
    *result = (struct element){tag ?: over->tag, over->place, .attributes.count = attributes.count,
                               .children.count = children->count};
    vector_for_each (child, children)
        result->descendant_count =
            minimum(result->descendant_count + 1 + (*child)->descendant_count, UINT32_MAX);
    if (attributes.count)
        result->attributes.items = arena_copy(&file->arena, attributes.items,
                                              attributes.count * vector_item_size(&attributes));
    if (children->count)
        result->children.items =
            arena_copy(&file->arena, children->items, children->count * vector_item_size(children));
    *ret = result;
    return NULL;
}

static bool same_text(const struct element *a, const struct element *b, const char *name)
{
    return same_name(element_text(a, name) ?: "", element_text(b, name) ?: "");
}

// Ids that differ only in letter case name different things.
static bool same_item(const struct element *a, const struct element *b)
{
    const char *id = element_text(b, "Id");
    const char *key = element_is(b, "ProfileSource") ? "Name" : "Value";
    return (id ? text_equal(element_text(a, "Id") ?: "", id)
               : element_text(b, key) && same_text(a, b, key)) &&
           element_is(a, b->tag);
}

// The index of the item that is the same as `wanted`, or else the count.
static size_t find_item(const struct element_list *items, const struct element *wanted)
{
    size_t index = 0;
    while (index < items->count && !same_item(items->items[index], wanted))
        index++;
    return index;
}

// Like find_item, for a field. There is a ProfileSources for each CPU.
static size_t find_field(const struct element_list *fields, const struct element *written)
{
    for (size_t i = 0; i < fields->count; i++) {
        const struct element *field = fields->items[i];
        if (element_is(field, written->tag) && same_text(field, written, "Architecture") &&
            same_text(field, written, "Family") && same_text(field, written, "Model") &&
            same_text(field, written, "Stepping"))
            return i;
    }
    return fields->count;
}

static void copy_children(const struct element *element, struct element_list *ret)
{
    for (size_t i = 0; element && i < element->children.count; i++)
        vector_push(ret, element->children.items[i]);
}

static bool is_child_of(const struct element *parent, const struct element *element)
{
    for (size_t i = 0; parent && i < parent->children.count; i++)
        if (parent->children.items[i] == element)
            return true;
    return false;
}

static void remove_at(struct element_list *list, size_t index)
{
    if (index < list->count)
        memmove(list->items + index, list->items + index + 1,
                (--list->count - index) * vector_item_size(list));
}

static struct error *read_operation(const struct element *field, enum operation *operation)
{
    static const char *const names[] = {"Set", "Add", "Remove"};
    unsigned choice = *operation;
    TRY(element_choice(field, "Operation", names, ARRAY_COUNT(names), &choice));
    *operation = choice;
    return NULL;
}

// NOLINTBEGIN(misc-no-recursion): bounded by the depths of elements and of inheritance.
static struct error *lay_field(struct wprp *file, const struct element *under,
                               const struct element *over, enum operation operation,
                               const struct element **ret)
{
    AUTO_VECTOR struct element_list items = {0};
    copy_children(under, &items);
    vector_for_each (item, &over->children) {
        const struct element *alone;
        TRY(wprp_spend(file, items.count + 1, (*item)->place));
        TRY(inherit(file, *item, &alone));
        size_t index = find_item(&items, alone);
        if (operation == OPERATION_REMOVE) {
            remove_at(&items, index);
        } else if (index >= items.count) {
            vector_push(&items, alone);
        } else {
            // An item that a list names twice gets the contents of both.
            const struct element **known = vector_slot(&items, index);
            TRY(lay_object(file, *known, *item, is_child_of(under, *known), known));
        }
    }
    return combine(file, under, over, &items, ret);
}

// A field that is an object itself, such as a collector's SystemProviderId. WPR documents that it
// joins the inherited ones, so only an Operation that says Set replaces them.
static struct error *apply_object_field(struct wprp *file, const struct element *under,
                                        const struct element *field, struct element_list *fields)
{
    enum operation operation = OPERATION_ADD;
    const struct element *object;
    TRY(read_operation(field, &operation));
    TRY(inherit(file, field, &object));
    for (size_t i = fields->count; i-- > 0;) {
        const struct element *known = fields->items[i];
        if (same_item(known, object) ||
            (operation == OPERATION_SET && element_is(known, object->tag) &&
             is_child_of(under, known)))
            remove_at(fields, i);
    }
    if (operation != OPERATION_REMOVE)
        vector_push(fields, object);
    return NULL;
}

// The `fields` that are children of `under` were inherited.
static struct error *apply_field(struct wprp *file, const struct element *under,
                                 const struct element *field, struct element_list *fields)
{
    bool is_reference;
    TRY(wprp_spend(file, fields->count + 1, field->place));
    if (definition_tag(field, &is_reference))
        return apply_object_field(file, under, field, fields);
    enum operation operation = OPERATION_SET;
    TRY(read_operation(field, &operation));
    size_t index = find_field(fields, field);
    if (operation == OPERATION_REMOVE && element_text(field, "Value")) {
        remove_at(fields, index);
        return NULL;
    }
    // Set replaces what was inherited, but not what the same object has just said.
    const struct element **slot = vector_slot(fields, index);
    bool replaces = operation == OPERATION_SET && is_child_of(under, *slot);
    return lay_field(file, replaces ? NULL : *slot, field, operation, slot);
}

static struct error *lay_object(struct wprp *file, const struct element *under,
                                const struct element *over, bool is_inherited,
                                const struct element **ret)
{
    AUTO_VECTOR struct element_list fields = {0};
    copy_children(under, &fields);
    vector_for_each (field, &over->children)
        TRY(apply_field(file, is_inherited ? under : NULL, *field, &fields));
    return combine(file, under, over, &fields, ret);
}

struct error *inherit(struct wprp *file, const struct element *written, const struct element **ret)
{
    bool is_reference;
    const char *tag = definition_tag(written, &is_reference);
    const char *base = element_text(written, "Base");
    if (is_reference)
        TRY(element_required_text(written, "Value", &base));
    const struct element *under = NULL;
    if (tag && base)
        TRY(wprp_resolve(file, tag, base, written, &under));
    return lay_object(file, under, written, true, ret);
}
// NOLINTEND(misc-no-recursion)
