#include "select/filter.h"

#include <ctype.h>

#include "base/name_pattern.h"
#include "base/numbers.h"
#include "base/shell_word.h"
#include "base/text.h"
#include "model/unsampled_time.h"

#define MAX_TASK_NAME_LENGTH 15 // The kernel cuts them there.

const char *const mode_names[MODE_LIMIT] = {[MODE_USER] = "user",
                                            [MODE_KERNEL] = "kernel",
                                            [MODE_IDLE] = "idle",
                                            [MODE_NOT_SAMPLED] = NOT_SAMPLED_NAME};

void filter_deinit(struct filter *filter)
{
    vector_deinit(&filter->pids);
    vector_deinit(&filter->tids);
    vector_deinit(&filter->cpus);
    vector_deinit(&filter->processes);
    vector_deinit(&filter->threads);
    vector_deinit(&filter->within);
    vector_deinit(&filter->within_texts);
    vector_deinit(&filter->modules);
    arena_deinit(&filter->arena);
}

struct error *filter_add_within(struct filter *filter, const char *text)
{
    struct duration_condition condition;
    TRY(duration_condition_parse(text, &filter->arena, &condition));
    vector_push(&filter->within, condition);
    vector_push(&filter->within_texts, arena_copy_text(&filter->arena, text));
    return NULL;
}

// A comma would end a name in a list, and so is typed as a ?, as in a pattern.
static bool starts_with_name(const char *typed, const char *name, bool in_any_case)
{
    for (; *name; typed++, name++)
        if (*typed != *name && !(*typed == '?' && *name == ',') &&
            !(in_any_case && strncasecmp(typed, name, 1) == 0))
            return false;
    return true;
}

static bool names_task(const char *typed, const char *name, uint32_t id)
{
    char *end;
    if (id && strtoull(typed, &end, 10) == id && !*end)
        return true;
    // NAME:ID. It is judged first, as it would pass for a longer name that the kernel has cut.
    size_t length = strlen(name);
    if (starts_with_name(typed, name, true) && typed[length] == ':' &&
        isdigit((unsigned char)typed[length + 1])) {
        uint64_t typed_id = strtoull(typed + length + 1, &end, 10);
        if (!*end)
            return typed_id == id && starts_with_name(typed, name, false);
    }
    return name_matches(typed, name) ||
           (length == MAX_TASK_NAME_LENGTH && strncasecmp(typed, name, MAX_TASK_NAME_LENGTH) == 0);
}

bool filter_names_allow(const struct text_vector *names, const char *name, uint32_t id)
{
    vector_for_each (typed, names)
        if (names_task(*typed, name, id))
            return true;
    return !names->count;
}

bool filter_needs_end(const struct filter *filter)
{
    return filter->from_counts_back || filter->to_counts_back || filter->from_clock.text ||
           filter->to_clock.text;
}

unsigned filter_narrows(const struct filter *filter)
{
    return (filter->from_ns || filter_needs_end(filter) || filter->has_to ? NARROWS_TIME : 0) |
           (filter->pids.count || filter->processes.count ? NARROWS_PROCESSES : 0) |
           (filter->tids.count || filter->threads.count ? NARROWS_THREADS : 0) |
           (filter->cpus.count ? NARROWS_CPUS : 0) | (filter->modes ? NARROWS_MODES : 0) |
           (filter->modules.count ? NARROWS_MODULES : 0) | (filter->source ? NARROWS_SOURCES : 0) |
           (filter->within.count ? NARROWS_WITHIN : 0);
}

static void describe_ids(const char *flag, const struct id_vector *ids, struct buffer *out)
{
    for (size_t i = 0; i < ids->count; i++)
        buffer_printf(out, "%s%u", i ? "," : flag, ids->items[i]);
}

static void describe_texts(const char *flag, const struct text_vector *texts, struct buffer *out)
{
    vector_for_each (text, texts) {
        AUTO_FREE char *word = shell_word(*text);
        buffer_printf(out, "%s%s", flag, word);
    }
}

// Writes no exponent, because the options that take a time accept none.
static void describe_time(const char *flag, uint64_t ns, bool counts_back, struct buffer *out)
{
    buffer_printf(out, "%s%s%.9f", flag, counts_back ? "-" : "", seconds(ns));
    while (*vector_last(out) == '0')
        out->count--;
    out->count -= *vector_last(out) == '.';
    buffer_append_text(out, "s");
}

static void describe_clock_time(const char *flag, const struct clock_time *time, struct buffer *out)
{
    const char *text = time->text;
    describe_texts(flag, &(struct text_vector){&text, text != NULL}, out);
}

void filter_describe(const struct filter *filter, struct buffer *out)
{
    if (filter->from_ns || filter->from_counts_back)
        describe_time(" --from ", filter->from_ns, filter->from_counts_back, out);
    if (filter->has_to)
        describe_time(" --to ", filter->to_ns, filter->to_counts_back, out);
    describe_clock_time(" --from ", &filter->from_clock, out);
    describe_clock_time(" --to ", &filter->to_clock, out);
    describe_ids(" --pid ", &filter->pids, out);
    describe_ids(" --tid ", &filter->tids, out);
    describe_texts(" --process ", &filter->processes, out);
    describe_texts(" --thread ", &filter->threads, out);
    describe_texts(" --within ", &filter->within_texts, out);
    describe_ids(" --cpu ", &filter->cpus, out);
    for (unsigned mode = 0; mode < MODE_LIMIT; mode++)
        if (filter->modes >> mode & 1)
            buffer_printf(out, "%s%s", filter->modes % (1U << mode) ? "," : " --mode ",
                          mode_names[mode]);
    if (filter->source)
        buffer_printf(out, " --source %s", filter->source);
}
