// Turns what is typed in the search box of Events into options of `kerntide events`.
//
// Text that --where accepts is one condition, spaces included, so that it means the same here. It
// is split into words and conditions only if it could match no event as a whole.
#include "viewer/questions.h"

#define SIGNS "=<>~"

// Whether `text` is a condition that some event of the trace could meet.
static bool is_useful_condition(const struct model *model, const char *text, struct arena *arena)
{
    struct field_condition condition;
    if (!succeeds(field_condition_parse(text, arena, &condition)))
        return false;
    bool takes_text = condition.is_real || condition.comparison == COMPARE_MATCHES;
    vector_for_each (type, &model->event_types.by_id) {
        int index = event_type_find_field(type, condition.field);
        if (index >= 0 && (takes_text || type->fields[index].kind >= FIELD_TEXT))
            return true;
    }
    return takes_text && text_equal(condition.field, DURATION_FIELD);
}

static void put_option(struct table *table, const char *text)
{
    table_text(table, "option", 0, strpbrk(text, SIGNS) ? "where" : "search");
    table_text_copy(table, "value", 0, text);
    table_end_row(table);
}

// Adds the table `options` for the search text, which is the first name. Fails as --where would.
struct error *read_search(struct question *question, struct answer *answer)
{
    const char *text = question->names.count ? question->names.items[0] : "";
    struct arena *arena = &question->arena;
    struct table *table = answer_add_table(answer, "options");
    AUTO_VECTOR struct text_vector words = {0};
    bool can_split = strpbrk(text, SIGNS) && !is_useful_condition(question->model, text, arena);
    char *rest = arena_copy_text(arena, text);
    for (const char *word; (word = strsep(&rest, " "));) {
        if (!*word || text_equal(word, "and"))
            continue;
        can_split &= !strpbrk(word, SIGNS) || is_useful_condition(question->model, word, arena);
        vector_push(&words, word);
    }
    for (size_t i = 0; can_split && i < words.count; i++)
        put_option(table, words.items[i]);
    if (can_split || !text[strspn(text, " ")])
        return NULL;
    put_option(table, text);
    struct error *err =
        strpbrk(text, SIGNS) ? event_filter_add_condition(&question->events, text) : NULL;
    return err ? error_context(err, "--where") : NULL;
}
