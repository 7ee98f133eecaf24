// Questions about text, which the page must spell as the terminal does.
#include "base/fitted_names.h"
#include "base/shell_word.h"
#include "viewer/questions.h"

// Quotes the names as one shell command line.
struct error *spell_command(struct question *question, struct answer *answer)
{
    AUTO_VECTOR struct buffer line = {0};
    vector_for_each (word, &question->names) {
        buffer_append_text(&line, line.count ? " " : "");
        append_shell_word(&line, *word);
    }
    answer_headline(answer, "%s", buffer_text(&line));
    return NULL;
}

// Shortens each name to `width` characters, keeping the names distinct where there is room.
struct error *fold_names(struct question *question, struct answer *answer)
{
    CLEANUP(fitted_names_deinit) struct fitted_names fitted = {0};
    vector_for_each (name, &question->names)
        fitted_names_add(&fitted, *name);
    fitted_names_fold(&fitted, (size_t)maximum(question->width, UINT64_C(1)));
    vector_for_each (name, &question->names)
        answer_headline(answer, "%s", fitted_names_get(&fitted, *name));
    return NULL;
}
