#include "cli/query/prompt.h"

#include <errno.h>
#include <histedit.h>

#include "cli/messages.h"
#include "cli/query/statements.h"
#include "os/library.h"
#include "os/saved_text.h"

#define LIBRARY_NAME "libedit.so.2"
// RHEL gives the same library this version. Packaging finds the libraries to recommend by their
// whole names, so this name is put together at run time.
#define OTHER_LIBRARY_VERSION 0
#define DEFAULT_TEXT_ROWS 1000
#define HISTORY_SIZE 1000
#define HELP "end a statement with a semicolon; .schema lists the tables, and Ctrl-D leaves"

// A signal's handler and libedit's prompt take no argument of ours.
static struct {
    struct database *database;
    struct buffer typed; // The lines of an unfinished statement.
} session;

static void interrupt(int signal)
{
    session.database->traces.is_cancelled = true;
}

static const char *prompt_text(EditLine *editor)
{
    return session.typed.count ? "     ...> " : "kerntide> ";
}

static struct error *run_typed(const char *text, const struct output *output)
{
    CLEANUP(script_deinit) struct script script = {session.database, text};
    CLEANUP(answer_deinit) struct answer answer = {0};
    script.answer = &answer;
    TRY(prepare_statements(&script, output, DEFAULT_TEXT_ROWS));
    return run_statements(&script, output);
}

// False to leave.
static bool take_line(const char *line, const struct output *output)
{
    AUTO_FREE char *copy = text_format("%.*s", (int)strcspn(line, ";\n"), line);
    const char *word = session.typed.count ? "" : saved_text_trim(copy);
    struct error *err = NULL;
    if (*word && text_is_among(word, ".quit .exit .q quit exit \\q"))
        return false;
    if (*word && text_is_among(word, ".schema .tables")) {
        err = show_schema(session.database, output);
    } else if (*word == '.' || text_equal(word, "help")) {
        say(HELP);
    } else if (session.typed.count || line[strspn(line, " \t\n")]) {
        buffer_append_text(&session.typed, line);
        if (!sqlite3_complete(buffer_text(&session.typed)))
            return true;
        err = run_typed(buffer_text(&session.typed), output);
        session.typed.count = 0;
    }
    if (err)
        say_error(err);
    error_destroy(err);
    return true;
}

static void read_lines(void *library, EditLine *editor, History *past, const struct output *output)
{
    for (bool goes_on = true; goes_on;) {
        // Ctrl-C drops the line that is being typed, but must not cut a write of rows short.
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, NULL);
        session.database->traces.is_cancelled = false;
        clearerr(stdout);
        int size;
        const char *line = LIBRARY_CALL(library, el_gets)(editor, &size);
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART},
                  NULL);
        if (!line) {
            fputc('\n', stderr);
            session.typed.count = 0;
            goes_on = session.database->traces.is_cancelled;
            continue;
        }
        if (size > 1)
            LIBRARY_CALL(library, history)
        (past, &(HistEvent){0}, session.typed.count ? H_ADD : H_ENTER, line);
        goes_on = take_line(line, output);
    }
    signal(SIGINT, SIG_DFL);
}

struct error *run_prompt(struct database *database, const struct output *output)
{
    AUTO_FREE char *other_name = text_format("libedit.so.%d", OTHER_LIBRARY_VERSION);
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW) ?: dlopen(other_name, RTLD_NOW);
    if (!library)
        return error_failure("the prompt needs " LIBRARY_NAME
                             "; install libedit2, or give the SQL as an argument");
    CLEANUP(answer_deinit) struct answer warnings = {0};
    sql_traces_add_warnings(&database->traces, &warnings);
    output_warnings(&warnings);
    say(HELP);

    session.database = database;
    History *past = LIBRARY_CALL(library, history_init)();
    LIBRARY_CALL(library, history)(past, &(HistEvent){0}, H_SETSIZE, HISTORY_SIZE);
    EditLine *editor = LIBRARY_CALL(library, el_init)("kerntide", stdin, stderr, stderr);
    __auto_type set = LIBRARY_CALL(library, el_set);
    set(editor, EL_EDITOR, "emacs");
    set(editor, EL_PROMPT, prompt_text);
    set(editor, EL_SIGNAL, 1);
    set(editor, EL_HIST, LIBRARY_CALL(library, history), past);
    read_lines(library, editor, past, output);
    LIBRARY_CALL(library, el_end)(editor);
    LIBRARY_CALL(library, history_end)(past);
    vector_deinit(&session.typed);
    return NULL;
}
