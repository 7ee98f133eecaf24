#include "analysis/compare/comparison.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "cli/repeated_runs.h"
#include "cli/session_label.h"
#include "cli/trace_origin.h"
#include "cli/view/browser.h"
#include "cli/view/density.h"
#include "cli/view/temporary_page.h"
#include "cli/whole_output.h"
#include "extract/extract.h"
#include "os/sudo.h"
#include "render/page/page.h"

// A browser's tab needs about 50 bytes for each, and four times the size of the file.
#define MAX_PAGE_ROWS 30000000
// The engine holds the traces unpacked, among its 4 GiB.
#define MAX_UNPACKED_SIZE GIB
#define DEFAULT_MAX_PAGE_SIZE (256 * MIB)

struct view {
    struct trace_opener opener;
    struct filter filter;
    struct output output;
    struct text_vector paths, source_directories;
    size_t operand_count, second_operand; // Where that starts in `paths`.
    struct versus_request versus;
    bool has_vs, embed_source;
    uint64_t max_size;

    struct page page;
    uint64_t rows, last_ns;
    struct density density;
    struct grouping grouping;
    struct comparison comparison;
    bool is_comparable;
    struct answer compared, warnings;
};

static void view_deinit(struct view *view)
{
    answer_deinit(&view->warnings);
    answer_deinit(&view->compared);
    comparison_deinit(&view->comparison);
    grouping_deinit(&view->grouping);
    page_deinit(&view->page);
    vector_deinit(&view->density);
    vector_deinit(&view->paths);
    vector_deinit(&view->source_directories);
    filter_deinit(&view->filter);
    trace_opener_deinit(&view->opener);
}

static struct error *add_path(const char *text, void *target)
{
    struct view *view = target;
    if (++view->operand_count == 2)
        view->second_operand = view->paths.count;
    expand_repeated_runs(text, &view->warnings.arena, &view->paths);
    return NULL;
}

static struct error *option_vs(const char *text, void *target)
{
    struct view *view = target;
    if (view->has_vs)
        return error_usage("there can be only two sides; give it once");
    view->has_vs = true;
    view->versus.first_new = view->paths.count;
    return NULL;
}

static struct error *option_session(const char *name, void *target)
{
    struct view *view = target;
    const char *label;
    return make_session_label(name, &view->opener.arena, &label) ?: add_path(label, view);
}

static struct error *parse(struct view *view, int count, char **arguments)
{
    AUTO_VECTOR struct cli_options options = {0};
    add_options(
        &options,
        {"output", 'o', "FILE", "Write the page to FILE, and open no browser", option_text,
         &view->output.path},
        {"vs", 0, NULL, "The traces before it are runs of the old program, and the rest of the new",
         option_vs, view},
        {"embed-source", 0, NULL, "Put the source of sampled code in the page, even with -o",
         option_flag, &view->embed_source},
        {"source-dir", 0, "DIR", "The same, looking under DIR first", option_text_list,
         &view->source_directories},
        {"max-size", 0, "SIZE", "Write no page that is larger (256M)", option_size,
         &view->max_size},
        {"input", 'i', "FILE", "The trace, as for perf", add_path, view},
        {OPERAND, 0, NULL, NULL, add_path, view});
    add_session_option(&options, option_session, view);
    add_filter_options(&options, &view->filter);
    view->opener.filter = &view->filter;
    add_arguments_option(&options, &view->output);
    add_opener_options(&options, &view->opener);
    struct operands rest;
    TRY(parse_options(&view_command, &options, OPTIONS_IN_ORDER, count, arguments, &rest));
    for (size_t i = 0; i < rest.count; i++)
        TRY(add_path(rest.items[i], view));

    if (view->has_vs && (!view->versus.first_new || view->versus.first_new == view->paths.count))
        return error_usage("--vs needs traces on both sides: kerntide view OLD... --vs NEW...");
    if (!view->has_vs && view->operand_count == 2)
        view->versus.first_new = view->second_operand;
    if (!view->operand_count)
        TRY(add_path(DEFAULT_TRACE, view));
    view->embed_source |= view->source_directories.count > 0;
    vector_for_each (path, &view->paths)
        TRY(output_add_input(&view->output, *path));
    return check_filter(&view->filter);
}

// `share` of the data would just fit. The part is smaller, as names and stacks shrink less.
RETURNS_ERROR static struct error *offer_part(struct view *view, struct error *err, double share)
{
    uint64_t from_ns = view->filter.from_ns;
    uint64_t to_ns = density_time_of_share(&view->density, 0.7 * share);
    return error_advice(err,
                        "choose a part of the %.3f s, such as --from %.6fs --to %.6fs, or narrow "
                        "it with --pid or --tid",
                        seconds(view->last_ns), seconds(from_ns),
                        seconds(maximum(to_ns, from_ns + NS_PER_US)));
}

// Traces that cannot be compared can still be looked at one by one.
static void give_up_comparing(struct view *view, struct error *err)
{
    if (!err)
        return;
    view->is_comparable = false;
    answer_warn(&view->compared, "%s", err->message);
    error_destroy(err);
}

// Before any time is spent on a page that is too large.
static struct error *count_rows(struct view *view, const struct selection *selection, size_t index)
{
    view->rows += density_add(&view->density, selection);
    view->last_ns = maximum(view->last_ns, selection->model->duration_ns);
    if (view->rows <= MAX_PAGE_ROWS)
        return NULL;
    return offer_part(view,
                      error_failure("the page would hold %s samples and events, and a browser "
                                    "cannot be counted on for more than %s",
                                    format_count(view->rows).text,
                                    format_count(MAX_PAGE_ROWS).text),
                      (double)MAX_PAGE_ROWS / (double)view->rows * (double)(index + 1) /
                          (double)view->paths.count);
}

static struct error *replace_with_extract(struct model **model, struct selection *selection,
                                          bool with_arguments, const char *path)
{
    AUTO_VECTOR struct buffer bytes = {0};
    CLEANUP(trace_writer_destroyp)
    struct trace_writer *writer = trace_writer_create_in_memory(&bytes);
    extract_write(*model, selection, with_arguments ? EXTRACT_ARGUMENTS : 0, writer);
    struct trace_reader *reader;
    TRY(trace_reader_create_in_memory(&bytes, path, &reader));
    selection_deinit(selection);
    model_destroy(*model);
    *model = model_create(reader, MODEL_WHOLE);
    return selection_init(selection, *model, NULL);
}

// The page has a remark without the names that it offers, and the user gets it whole.
static void keep_warnings(struct view *view, const char *path, const struct answer *of_page,
                          const struct answer *remarks)
{
    vector_for_each (warning, &of_page->warnings) {
        const char *whole = *warning;
        vector_for_each (remark, &remarks->warnings)
            whole = text_starts_with(*remark, *warning) ? *remark : whole;
        answer_warn_of_input(&view->warnings, path, whole);
    }
}

static struct error *add_trace(struct view *view, size_t index)
{
    const char *path = view->paths.items[index];
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_opener_open(&view->opener, path, &reader));
    CLEANUP(model_destroyp)
    struct model *model = model_create(take_pointer(reader), MODEL_WHOLE);
    CLEANUP(selection_deinit) struct selection selection = {0};
    struct error *err = selection_init(&selection, model, &view->filter);
    if (err)
        return error_context(err, "%s", path);
    TRY(check_selected_time(&selection, path));
    TRY(count_rows(view, &selection, index));
    CLEANUP(answer_deinit) struct answer remarks = {0}, warnings = {0};
    vector_for_each (remark, &model->remarks)
        answer_warn(&remarks, "%s", *remark);
    if (filter_narrows(&view->filter))
        TRY(replace_with_extract(&model, &selection, view->output.with_arguments, path));
    output_withhold(&view->output, model, &selection);

    enum trace_origin origin = trace_origin(path, model);
    struct source_access sources = {view->source_directories, view->opener.search,
                                    origin == ORIGIN_OWN_RECORDING};
    // A page that is only looked at here gives nothing away.
    bool has_sources = view->embed_source || (!view->output.path && origin != ORIGIN_FOREIGN);
    struct page_trace trace = {path,
                               model,
                               &selection,
                               filter_narrows(&view->filter),
                               view->versus.first_new && index >= view->versus.first_new,
                               view->output.with_arguments,
                               view->opener.search,
                               has_sources ? &sources : NULL};
    page_add_trace(&view->page, &trace, &warnings);
    keep_warnings(view, path, &warnings, &remarks);
    if (view->is_comparable)
        give_up_comparing(view,
                          comparison_add(&view->comparison, path, &selection, &view->compared));
    return NULL;
}

static void add_comparison(struct view *view)
{
    struct slowdown slowdown = {0};
    if (view->is_comparable) {
        comparison_finish(&view->comparison, &view->compared);
        if (view->versus.first_new)
            give_up_comparing(
                view, add_versus(&view->comparison, view->versus, &view->compared, &slowdown));
        else
            add_side_by_side(&view->comparison, &view->compared);
    }
    page_add_comparison(&view->page, &view->compared);
}

static struct error *make_page(struct view *view, uint64_t *ret_size)
{
    grouping_set_keys(&view->grouping, "function");
    view->comparison.grouping = &view->grouping;
    view->is_comparable = view->paths.count > 1;
    TRY(trace_opener_start(&view->opener));
    for (size_t index = 0; index < view->paths.count; index++)
        TRY(add_trace(view, index));
    if (view->paths.count > 1)
        add_comparison(view);
    *ret_size = page_finish(&view->page);
    uint64_t unpacked_size = view->page.blocks.plain_size;
    if (unpacked_size > MAX_UNPACKED_SIZE)
        return offer_part(
            view,
            error_failure(
                "the page would unpack to %s, and a browser cannot be counted on for more than %s",
                format_size(unpacked_size).text, format_size(MAX_UNPACKED_SIZE).text),
            (double)MAX_UNPACKED_SIZE / (double)unpacked_size);
    if (*ret_size <= view->max_size)
        return NULL;
    uint64_t least = page_size_without_data();
    if (view->max_size <= least)
        return error_usage("the viewer alone takes %s; raise --max-size", format_size(least).text);
    return offer_part(view,
                      error_failure("the page would be %s, and --max-size is %s",
                                    format_size(*ret_size).text, format_size(view->max_size).text),
                      (double)(view->max_size - least) / (double)(*ret_size - least));
}

static struct error *render(const void *page, FILE *file)
{
    render_page(page, file);
    return NULL;
}

static struct error *write_page(const struct view *view, const struct output *output)
{
    TRY(output_whole(output, render, &view->page));
    output_warnings(&view->warnings);
    return NULL;
}

static struct error *show(const struct view *view, const char *contents)
{
    CLEANUP(temporary_page_deinit) struct temporary_page page = {0};
    TRY(temporary_page_init(&page, view->paths.items[0]));
    struct output output = {.path = page.path};
    audience_make_private(&output.audience);
    TRY(write_page(view, &output));
    say("opening a page of %s; it is removed once the browser has it, and -o FILE.html keeps one",
        contents);
    struct error *err = show_in_browser(page.path);
    return err ? error_advice(err, "set BROWSER, or write the page with -o FILE.html") : NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(view_deinit)
    struct view view = {.output.is_page_or_export = true, .max_size = DEFAULT_MAX_PAGE_SIZE};
    uint64_t size;
    TRY(parse(&view, count, arguments));
    if (!view.output.path && sudo_is_active())
        return error_failure("a browser is not started under sudo; leave sudo out, or write the "
                             "page with -o FILE.html");
    TRY(make_page(&view, &size));

    AUTO_FREE char *contents = text_format("%s%s", format_size(size).text,
                                           view.page.source_lines ? ", with source code" : "");
    if (!view.output.path)
        return show(&view, contents);
    TRY(write_page(&view, &view.output));
    if (!text_equal(view.output.path, "-"))
        say("wrote %s: %s", view.output.path, contents);
    return NULL;
}

const struct cli_command view_command = {
    .name = "view",
    .summary = "Open a trace in the browser: flame graph, timeline, source and tables",
    .usage = "[TRACE...] [--vs TRACE...] [OPTIONS]",
    .description =
        "Makes one HTML file that needs no server or network, and so can be attached to a\n"
        "bug report. Several traces are compared: two as old and new, and more side by side\n"
        "unless --vs divides them. A page holds at most 30 million samples and events; the\n"
        "filters choose a part of a larger trace.",
    .examples = "  kerntide view\n"
                "  kerntide view server.tide --from 2s --to 5s -o spike.html\n"
                "  kerntide view old.tide --vs new.tide\n",
    .run = run,
};
