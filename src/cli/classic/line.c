#include "cli/classic/line.h"

#include <strings.h>

#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/messages.h"

#define EN_DASH "\u2013"
#define EM_DASH "\u2014"
// A flag may have two dashes too, unless that makes it a native option with another meaning.
#define SHARED_NAMES "--pmc --strict"

void classic_line_deinit(struct classic_line *line)
{
    vector_deinit(&line->flags);
    vector_deinit(&line->native);
    arena_deinit(&line->arena);
}

const struct given_flag *classic_line_find(const struct classic_line *line, const char *name)
{
    vector_for_each (given, &line->flags)
        if (text_equal(given->flag->name, name))
            return given;
    return NULL;
}

// Returns NULL if the word starts with no dash. En and em dashes count, because Microsoft's own
// pages print them.
static const char *after_dashes(const char *word)
{
    if (text_starts_with(word, EN_DASH) || text_starts_with(word, EM_DASH))
        return word + strlen(EN_DASH);
    return *word == '-' && word[1] ? word + 1 + (word[1] == '-') : NULL;
}

static const struct classic_flag *find_flag(const struct classic_tool *tool, const char *name)
{
    for (const struct classic_flag *flag = tool->flags; flag->name; flag++)
        if (strcasecmp(flag->name, name) == 0)
            return flag;
    return NULL;
}

static const struct foreign_flags *find_foreign(const struct classic_tool *tool, const char *name)
{
    for (const struct foreign_flags *foreign = tool->foreign; foreign->names; foreign++)
        if (text_is_among(name, foreign->names))
            return foreign;
    return NULL;
}

static _Noreturn void exit_with_flags(const struct classic_tool *tool)
{
    AUTO_VECTOR struct cli_options options = {0};
    for (const struct classic_flag *flag = tool->flags; flag->name; flag++)
        add_options(&options, {flag->name, 0, flag->value_names, flag->help});
    add_options(&options, {"pid", 'p', "PID,...", "Record only these processes"},
                {"name", 'n', "NAME", "Record only the running processes of this name"},
                {"dry-run", 0, NULL, "Show the plan, or else the native command, and stop"},
                {"format", 0, "FORMAT", "Of a plan or a list: text, json, csv or xlsx"});
    exit_with_help(tool->command, &options);
}

static struct error *unknown_word(struct classic_line *line, const char *word)
{
    const struct classic_tool *tool = line->tool;
    const char *name =
        arena_format(&line->arena, "-%s", after_dashes(word) ?: word + (*word == '/'));
    AUTO_VECTOR struct text_vector names = {0};
    for (const struct classic_flag *flag = tool->flags; flag->name; flag++)
        // A guess must not end a session.
        if (flag->help && !text_is_among(flag->name, "-stop -cancel -d"))
            vector_push(&names, flag->name);
    vector_push(&names, "--dry-run");
    vector_push(&names, "--pid");
    const struct classic_flag *meant = find_flag(tool, name);
    AUTO_FREE char *near = meant                ? text_format("'%s'", meant->name)
                           : after_dashes(word) ? suggest_names(name, &names)
                                                : NULL;
    struct error *err = error_usage("'%s' is not a flag of %s", word, tool->command->name);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "kerntide %s --help lists them", tool->command->name);
}

static size_t count_values(char **words)
{
    size_t count = 0;
    while (words[count] && !after_dashes(words[count]))
        count++;
    return count;
}

// A value that must be there may start with a dash, as in -marker '--- idle ---', unless it could
// be a flag.
static bool is_text(const char *word)
{
    return word && strchr(word, ' ');
}

static struct error *read_flag(struct classic_line *line, const struct classic_flag *flag,
                               char ***words)
{
    size_t count = flag->min_values && is_text(**words);
    count = minimum(count + count_values(*words + count), (size_t)flag->max_values);
    bool has_gap = count < flag->min_values;
    for (size_t i = 0; i < count; i++)
        has_gap |= i < maximum(flag->min_values, 1U) && !*(*words)[i];
    if (has_gap)
        return error_usage("%s needs a value; write %s %s", flag->name, flag->name,
                           flag->value_names);
    if (!flag->repeats && classic_line_find(line, flag->name))
        return error_usage("%s is there twice; give it once", flag->name);
    vector_push(&line->flags, {flag, *words, count});
    *words += count;
    return NULL;
}

static struct error *pass_over(const struct foreign_flags *foreign, const char *name, char ***words)
{
    if (!foreign->is_harmless)
        return error_usage("%s has no meaning here; %s", name, foreign->advice);
    say_warning("%s has no effect here: %s", name, foreign->advice);
    *words += count_values(*words);
    return NULL;
}

// The command that they go to will check them.
static void read_native(struct classic_line *line, char *option, char ***words)
{
    vector_push(&line->native, option);
    for (size_t left = count_values(*words); left; left--)
        vector_push(&line->native, *(*words)++);
}

static struct error *read_words(struct classic_line *line, char **words)
{
    while (*words) {
        char *word = *words++;
        if (text_is_among(word, "--help -help -h -? /?"))
            exit_with_flags(line->tool);
        if (!after_dashes(word))
            return unknown_word(line, word);
        const char *name = arena_format(&line->arena, "-%s", after_dashes(word));
        const struct classic_flag *flag = find_flag(line->tool, name);
        const struct foreign_flags *foreign = find_foreign(line->tool, name);
        if (flag && !text_is_among(word, SHARED_NAMES))
            TRY(read_flag(line, flag, &words));
        else if (strcasecmp(name, "-dry-run") == 0)
            line->dry_run = true;
        else if (text_starts_with(word, "--") || text_equal(word, "-p") || text_equal(word, "-n"))
            read_native(line, word, &words);
        else if (foreign)
            TRY(pass_over(foreign, name, &words));
        else
            return unknown_word(line, word);
    }
    return NULL;
}

static struct error *choose_action(struct classic_line *line)
{
    for (const struct classic_flag *flag = line->tool->flags; flag->name && !line->action; flag++)
        line->action = flag->act ? classic_line_find(line, flag->name) : NULL;
    const struct classic_flag *action = line->action ? line->action->flag : NULL;
    vector_for_each (given, &line->flags) {
        const struct classic_flag *flag = given->flag;
        if (flag == action || (action && flag->with && text_is_among(action->name, flag->with)))
            continue;
        if (action && flag->act)
            return error_usage("%s and %s are two actions; run them one after the other",
                               action->name, flag->name);
        return error_usage("%s goes only with %s; add that, or leave it out", flag->name,
                           flag->with);
    }
    return NULL;
}

// Native messages name -o and --profile, where these tools take the file or the profile bare.
static struct error *without_native_options(struct error *err)
{
    static const char context[] = "--profile: ", advice[] = " with -o";
    if (!err)
        return NULL;
    char *text = err->message;
    if (text_ends_with(text, advice))
        text[strlen(text) - strlen(advice)] = '\0';
    if (text_starts_with(text, context))
        memmove(text, text + strlen(context), strlen(text) - strlen(context) + 1);
    return err;
}

struct error *run_classic_tool(const struct classic_tool *tool, char **arguments, int *status)
{
    CLEANUP(classic_line_deinit) struct classic_line line = {tool};
    TRY(read_words(&line, arguments + 1));
    TRY(choose_action(&line));
    if (!line.action)
        return error_usage("nothing to do; write: kerntide %s %s", tool->command->name,
                           tool->command->usage);
    return without_native_options(line.action->flag->act(&line, status));
}
