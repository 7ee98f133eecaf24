#include "page_questions.h"

#include <math.h>

#include "base/text.h"
#include "extract/extract.h"
#include "harness.h"
#include "select/event_filter.h"
#include "viewer/viewer.h"

#define MAX_TRACKS 40
#define MAX_ITEMS 3

struct asker {
    struct viewer *viewer;
    const struct model *model;
    const char *filter; // As the words of `ask` are.
    struct arena arena;
};

// A bar ends each word. The answer lasts until the next one.
PRINTF_LIKE(2) static const double *ask(struct asker *asker, const char *format, ...)
{
    AUTO_FREE char *own = text_format_variadic(format);
    char *words = text_format("%s|%s", own, asker->filter);
    size_t size = strlen(words);
    for (size_t i = 0; i < size; i++)
        words[i] = words[i] == '|' ? '\0' : words[i];
    const double *answer = viewer_ask(asker->viewer, words, size);
    REQUIRE(answer[0] >= 5);
    return answer;
}

static bool is_refused(const double *answer)
{
    return !isnan(answer[1]);
}

static const char *some_event(const struct model *model)
{
    return model->event_types.by_id.count ? vector_last(&model->event_types.by_id)->name ?: "" : "";
}

static const char *filter_of(struct asker *asker, unsigned choice)
{
    const struct model *model = asker->model;
    struct thread_names names = model_thread_names(model, (uint32_t)model->threads.count - 1);
    unsigned long long third_ns = model->duration_ns / 3;
    const char *filters[] = {
        "",
        arena_format(&asker->arena, "from|%lluns|to|%lluns|", third_ns, 2 * third_ns + 1),
        arena_format(&asker->arena, "thread|%s:%u|", names.thread, names.tid),
        arena_format(&asker->arena, "pid|%u|mode|user|", names.pid),
        "within|*|",
        model->sources.count > 1
            ? arena_format(&asker->arena, "cpu|0|source|%s|", vector_last(&model->sources)->name)
            : "cpu|0|",
    };
    return filters[choice % ARRAY_COUNT(filters)];
}

static void ask_for_tables(struct asker *asker)
{
    static const char *const questions[] = {
        "selection",
        "report|by|module,function|count|5",
        "report|by|cpu,mode",
        "cpus",
        "waits",
        "wait-spread",
        "wait-spread|name|none 1",
        "interrupts|by|cpu",
        "runs|sort|-name|count|3|item|1",
        "run-spread|name|irq",
        "probes",
        "counters",
        "pmc",
        "strip|count|7",
        "stack-sources",
    };
    for (size_t i = 0; i < ARRAY_COUNT(questions); i++)
        ask(asker, "%s", questions[i]);
    for (unsigned item = 0; item < MAX_ITEMS; item++) {
        ask(asker, "span|item|%u", item);
        ask(asker, "run|item|%u", item);
    }
}

static void ask_for_stacks(struct asker *asker)
{
    const struct model *model = asker->model;
    const struct model_frame *frame =
        model->samples.count ? model_sample_frame(model, 0) : vector_last(&model->frames);
    const char *function = model->functions.items[frame->function].name;
    const char *module = model->modules.items[frame->module].name;
    ask(asker, "code|by|line,bucket|module|%s|function|%s", module, function);
    ask(asker, "fold|width|9|name|%s|name|%s", function, module);
    ask(asker, "command|name|%s", function);
    const char *weights[] = {"", "stacks|blocked|", "old|0|new|0|",
                             arena_format(&asker->arena, "stacks|%s|", some_event(model))};
    for (size_t i = 0; i < ARRAY_COUNT(weights); i++) {
        ask(asker, "inclusive|%scount|0", weights[i]);
        ask(asker, "path|%sitem|1", weights[i]);
        ask(asker, "branches|%spath|1.2", weights[i]);
        ask(asker, "branches|%smatching|e|count|99", weights[i]);
        ask(asker, "branches|%supward|yes|count|99", weights[i]);
        ask(asker, "branches|%sfunction|%s|module|%s|count|9", weights[i], function, module);
        ask(asker, "branches|%supward|yes|function|%s|count|9", weights[i], function);
    }
}

static void ask_for_events(struct asker *asker)
{
    static const char *const sorts[] = {"-duration_ns", "thread", "event", "cpu"};
    const char *field = DURATION_FIELD;
    vector_for_each (type, &asker->model->event_types.by_id)
        field = type->field_count ? type->fields[type->field_count - 1].name : field;
    for (size_t i = 0; i < ARRAY_COUNT(sorts); i++)
        ask(asker, "events|sort|%s|count|%u|item|1", sorts[i], MAX_ITEMS);
    for (unsigned item = MAX_ITEMS; item-- > 0;)
        ask(asker, "event|item|%u", item);
    ask(asker, "search|name|e and %s>0", field);
    ask(asker, "event-kinds|search|e");
    ask(asker, "event-spread|where|%s!=1", field);
    ask(asker, "event-groups|by|event,%s|count|5", field);
    ask(asker, "event-groups|by|thread|value|%s", field);
}

static void ask_for_the_timeline(struct asker *asker)
{
    double end_ns = (double)asker->model->duration_ns + 1;
    ask(asker, "tracks");
    for (unsigned track = 0; track < MAX_TRACKS; track++) {
        if (is_refused(ask(asker, "plot|track|%u|right|%f|width|64|count|99", track, end_ns)))
            return;
        ask(asker, "plot|track|%u|left|%f|right|%f|width|40|count|2", track, end_ns / 2,
            end_ns / 2 + 1000);
        ask(asker, "hit|track|%u|right|%f|width|8", track, end_ns);
    }
}

void ask_as_a_page(struct model *model, struct selection *whole, unsigned choice)
{
    struct buffer bytes = {0};
    struct trace_writer *writer = trace_writer_create_plain(&bytes);
    extract_write(model, whole, EXTRACT_FOR_PAGE, writer);
    trace_writer_destroy(writer);
    struct asker asker = {viewer_create(), model, ""};
    viewer_add_trace(asker.viewer, bytes.items, bytes.count);
    // The page would show nothing at all.
    REQUIRE(!is_refused(ask(&asker, "trace")));
    asker.filter = filter_of(&asker, choice);
    ask_for_tables(&asker);
    ask_for_stacks(&asker);
    ask_for_events(&asker);
    ask_for_the_timeline(&asker);
    viewer_destroy(asker.viewer);
    arena_deinit(&asker.arena);
}
