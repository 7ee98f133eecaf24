
#include "analysis/accounts.h"
#include "analysis/pmc/tables.h"
#include "analysis/source_accounts.h"
#include "base/memory.h"
#include "base/shell_word.h"
#include "base/text.h"
#include "model/recorder.h"
#include "trace/runtimes.h"

// Samples fall short of CPU time by a little in any run. Past both of these, we say so.
#define TOLERATED_GAP_PERCENT 10
#define TOLERATED_GAP_NS (20 * NS_PER_MS)

static void warn_of_loss(const struct model *model, struct answer *answer)
{
    struct accounts accounts = accounts_of(&(struct selection){model});
    const uint64_t *counts = accounts.incidents;
    uint64_t taken = accounts.samples + accounts.lost_samples;
    const char *sample_less = has_notable_sources(model) ? "sample less often" : "lower -F";
    if (counts[INCIDENT_RING_FULL])
        answer_warn(answer,
                    "%s samples (%.1f%%) were lost because a ring was full; raise --buffer, or "
                    "%s",
                    format_count(counts[INCIDENT_RING_FULL]).text,
                    percent_of(counts[INCIDENT_RING_FULL], taken), sample_less);
    if (counts[INCIDENT_QUEUE_FULL])
        answer_warn(answer, "%s samples (%.1f%%) were lost because unwinding fell behind; %s",
                    format_count(counts[INCIDENT_QUEUE_FULL]).text,
                    percent_of(counts[INCIDENT_QUEUE_FULL], taken), sample_less);
    if (percent_of(counts[INCIDENT_SKIPPED], taken + counts[INCIDENT_SKIPPED]) >= 1)
        answer_warn(answer,
                    "the kernel skipped %s samples (%.1f%%) though the rings had room, so times "
                    "may be that much too low; %s",
                    format_count(counts[INCIDENT_SKIPPED]).text,
                    percent_of(counts[INCIDENT_SKIPPED], taken + counts[INCIDENT_SKIPPED]),
                    sample_less);
    if (counts[INCIDENT_TASKS_LOST])
        answer_warn(answer,
                    "%s records of processes and mappings were lost, so some names may be missing "
                    "or wrong; raise --buffer",
                    format_count(counts[INCIDENT_TASKS_LOST]).text);
    if (counts[INCIDENT_THROTTLED])
        answer_warn(answer,
                    "the kernel throttled sampling %s time%s; %s, or raise "
                    "kernel.perf_event_max_sample_rate",
                    format_count(counts[INCIDENT_THROTTLED]).text,
                    plural(counts[INCIDENT_THROTTLED]), sample_less);
    if (counts[INCIDENT_LOST_BY_PERF])
        answer_warn(answer, "perf lost %s record%s; record with a larger -m, or at a lower rate",
                    format_count(counts[INCIDENT_LOST_BY_PERF]).text,
                    plural(counts[INCIDENT_LOST_BY_PERF]));
    if (counts[INCIDENT_INTERRUPTS_LOST])
        answer_warn(answer,
                    "%s entries and exits of interrupts were lost, so their counts and totals are "
                    "too low; raise --buffer",
                    format_count(counts[INCIDENT_INTERRUPTS_LOST]).text);
    if (counts[INCIDENT_CPU_OFFLINE] || counts[INCIDENT_CPU_ONLINE])
        answer_warn(answer,
                    "CPUs went offline %s time%s and came online %s; up to 0.1 s is missing after "
                    "each return, and kerntide info shows when",
                    format_count(counts[INCIDENT_CPU_OFFLINE]).text,
                    plural(counts[INCIDENT_CPU_OFFLINE]),
                    format_count(counts[INCIDENT_CPU_ONLINE]).text);
    vector_for_each (incident, &model->incidents)
        if (incident->kind == INCIDENT_NOTE)
            answer_warn(answer, "%s", incident->text);
}

// An exec makes a new entry for a thread, whose timer runs on.
static size_t count_distinct_threads(const struct model *model)
{
    CLEANUP(id_map_deinit) struct id_map tids = {0};
    for (size_t id = 1; id < model->threads.count; id++)
        if (model->threads.items[id].tid)
            id_map_number(&tids, 0, model->threads.items[id].tid);
    return tids.count;
}

void add_coverage_warning(const struct selection *selection, struct answer *answer)
{
    const struct model *model = selection->model;
    const struct accounts own = accounts_of(&(struct selection){model}), *accounts = &own;
    uint64_t cpu_ns = model->usage.cpu_ns, sampled_ns = accounts->sampled_ns;
    // The model has judged whether chance explains what such a timer missed.
    if (accounts->timer && accounts->timer->flags & SOURCE_ON_CPUS &&
        !accounts->timer->unsampled_value)
        return;
    if (!accounts->timer || sampled_ns + TOLERATED_GAP_NS > cpu_ns ||
        percent_of(sampled_ns, cpu_ns) > 100 - TOLERATED_GAP_PERCENT)
        return;

    // Whoever asks for one mode expects to miss the other.
    if (text_ends_with(accounts->timer->name, ":u") || text_ends_with(accounts->timer->name, ":k"))
        return;

    // A cause is named if it could account for a quarter of the gap.
    uint64_t enough_ns = (cpu_ns - sampled_ns) / 4, period_ns = accounts->timer->period;
    // A thread's timer misses half a period on average, and irregular ticks use two or more timers.
    uint64_t missed_ns = accounts->timer->flags & SOURCE_IRREGULAR ? period_ns : period_ns / 2;
    size_t threads = count_distinct_threads(model);
    AUTO_VECTOR struct buffer causes = {0};
    if (accounts->timer->flags & SOURCE_USER_ONLY &&
        (!model->usage.kernel_ns || model->usage.kernel_ns >= enough_ns))
        buffer_append_text(&causes, "; kernel time needs sudo");
    if (!model_is_whole_system(model) && !(accounts->timer->flags & SOURCE_ON_CPUS) &&
        threads * missed_ns >= enough_ns)
        buffer_printf(&causes,
                      "; each of %s short processes and threads misses about %s, so raise -F, or "
                      "use sudo",
                      format_count(threads).text, format_duration(missed_ns).text);
    if (accounts->lost_samples * period_ns >= enough_ns || accounts->incidents[INCIDENT_THROTTLED])
        buffer_append_text(&causes, "; samples were lost or throttled, which a lower -F mends");
    if (!causes.count && model_is_whole_system(model))
        buffer_append_text(&causes,
                           "; the timer cannot fire while a hypervisor has the CPU or interrupts "
                           "are off, and the kernel's own figure is only counted by the tick");
    if (!causes.count)
        buffer_append_text(&causes, "; the timer cannot fire while a hypervisor has the CPU or "
                                    "interrupts are off, nor in a set-user-ID program unless you "
                                    "record as that user");
    answer_warn(answer, "samples cover only %s of %s CPU time%s", format_duration(sampled_ns).text,
                format_duration(cpu_ns).text, buffer_text(&causes));
}

// The module that most stacks with this ending stopped in.
static const struct model_module *usual_last_module(const struct selection *selection,
                                                    enum stack_ending ending)
{
    const struct model *model = selection->model;
    AUTO_FREE uint64_t *counts = allocate(model->modules.count, sizeof(*counts));
    AUTO_FREE uint32_t *roots = allocate(model->stacks.count, sizeof(*roots));
    for (uint32_t id = 1; id < model->stacks.count; id++)
        roots[id] = roots[model->stacks.items[id].parent] ?: id;
    uint32_t usual = 0;
    vector_for_each (sample, &selection->samples) {
        if (model->samples.ending[*sample] != ending)
            continue;
        uint32_t module = model_leaf_frame(model, roots[model->samples.stack[*sample]])->module;
        if (++counts[module] > counts[usual])
            usual = module;
    }
    return &model->modules.items[usual];
}

static void warn_of_truncation(const struct selection *selection, const struct accounts *accounts,
                               struct answer *answer)
{
    static const struct {
        const char *text;
        bool names_module;
    } reasons[STACK_ENDING_LIMIT] = {
        [STACK_BEYOND_COPY] = {"went beyond the 64 KiB of stack that the kernel copies"},
        [STACK_BEYOND_LIMIT] = {"were deeper than the limit of 1.25 MiB"},
        [STACK_PYTHON_TOO_DEEP] =
            {"had more than 2,048 Python frames, or 512 KiB of their names and lines"},
        [STACK_NOT_RESIDENT] = {"met an untouched stack page or another stack"},
        [STACK_NO_UNWIND_INFO] = {"met code without unwind tables", true},
        [STACK_UNREADABLE_BINARY] = {"met a binary that could not be read", true},
        [STACK_BAD_FRAME] = {"met a return address that leads nowhere", true},
        [STACK_NO_FRAME_POINTER] = {"met generated code without a frame pointer"},
        [STACK_FOREIGN_ABI] = {"were in a 32-bit process"},
        [STACK_TOO_DEEP] = {"had more frames than kernel.perf_event_max_stack"},
        [STACK_BROKEN_CHAIN] =
            {"met code without frame pointers, which --call-graph dwarf does not need"},
        [STACK_COPY_LOST] = {"came too fast for more than their top to be copied, which a larger "
                             "--buffer or interval mends"},
        [STACK_SWITCHED] = {"were called from another of the Go runtime's stacks, which only BPF "
                            "copies, and only in a 64-bit program: see kerntide doctor"},
        [STACK_NOT_RECORDED] = {"have no callers that we can read, which perf record -g would add"},
        [STACK_NOT_WALKED] = {"have no callers, as Windows logged no stack for them"},
        [STACK_BEYOND_LBR] = {"were longer than the processor's last branch records held, which "
                              "--call-graph dwarf does not need"},
        [STACK_ENDED_BY_SIMPLEPERF] = {"met code that simpleperf could not unwind", true},
        [STACK_BEYOND_PERF_COPY] =
            {"went beyond the stack that perf copied, which --call-graph dwarf,65528 enlarges"},
    };
    uint64_t samples = selection->total.samples;
    uint64_t truncated = samples - accounts->endings[STACK_COMPLETE];
    if (!truncated)
        return;
    AUTO_VECTOR struct buffer list = {0};
    for (enum stack_ending ending = STACK_COMPLETE + 1; ending < STACK_ENDING_LIMIT; ending++) {
        if (!accounts->endings[ending])
            continue;
        buffer_printf(&list, "%s%s %s", list.count ? "; " : "",
                      format_count(accounts->endings[ending]).text, reasons[ending].text);
        if (reasons[ending].names_module)
            buffer_printf(&list, " (most in %s)", usual_last_module(selection, ending)->name);
        if (ending == STACK_NO_FRAME_POINTER &&
            usual_last_module(selection, ending)->runtime == RUNTIME_JVM)
            buffer_append_text(&list, ", which java -XX:+PreserveFramePointer adds to its methods");
        // A trace keeps no copies of stacks, so symbolize cannot unwind them again.
        if (ending == STACK_UNREADABLE_BINARY && selection->model->has_end &&
            selection->model->end.reason == END_IMPORTED)
            buffer_append_text(&list, ", which kerntide import --symbols DIR mends");
    }
    answer_warn(answer, "%s stack%s (%.2f%%) %s [truncated]: %s", format_count(truncated).text,
                plural(truncated), percent_of(truncated, samples), truncated == 1 ? "is" : "are",
                buffer_text(&list));
}

// Warns that timer samples miss hard interrupts, if a driver may be what is being measured.
static void warn_of_interrupts(const struct model *model, const char *path, struct answer *answer)
{
    // A hardware counter's interrupt can arrive anywhere.
    const struct model_source *timer = accounts_of(&(struct selection){model}).timer;
    if (timer ? timer->flags & (SOURCE_BY_NMI | SOURCE_SEES_INTERRUPTS)
              : model->samples.count || model->sources.count == 1)
        return;
    bool relevant = model_is_whole_system(model) || model->interrupts.count;
    vector_for_each (frame, &model->frames) {
        const struct model_module *module = &model->modules.items[frame->module];
        relevant |= module->kind == MODULE_KERNEL && module->build_id.size &&
                    !text_equal(module->name, "[kernel]");
    }
    if (!relevant)
        return;
    static const char *const cause = "timer samples cannot see inside hard interrupts, whose time "
                                     "goes to the code that they interrupted";
    if (model->interrupts.count)
        answer_warn(answer, "%s; see: kerntide interrupts %s", cause, path);
    else
        answer_warn(answer, "%s; record with --profile driver, then see: kerntide interrupts",
                    cause);
}

void add_mixed_sources_warning(const struct selection *selection, bool is_text,
                               struct answer *answer)
{
    if (selection->is_mixed && !(is_text && selection_spans_sources(selection)))
        answer_warn(answer,
                    "columns without a source's name count the samples of all sources alike; "
                    "choose one with --source, such as --source %s",
                    selection->model->sources.items[selection_main_source(selection)].name);
}

void add_trace_warnings(const struct model *model, struct answer *answer)
{
    add_ending_warnings(model, answer);
    add_event_loss_warnings(model, model->event_count, answer);
    warn_of_loss(model, answer);
    add_source_warnings(model, answer);
}

void add_warnings_with_events(const struct selection *selection, const char *path,
                              struct answer *answer)
{
    const struct model *model = selection->model;
    if (!holds_only_events(model) && (model->samples.count || !model->counter_value_count)) {
        add_warnings(selection, path, answer);
        return;
    }
    add_trace_warnings(model, answer);
    add_coverage_warning(selection, answer);
}

void add_warnings(const struct selection *selection, const char *trace, struct answer *answer)
{
    AUTO_FREE char *path = shell_word(trace);
    const struct model *model = selection->model;
    struct accounts accounts = accounts_of(selection);
    add_trace_warnings(model, answer);
    add_coverage_warning(selection, answer);
    if (model->sources.items[selection->source].kind != KIND_SAMPLES) {
        warn_of_truncation(selection, &accounts, answer);
        add_symbol_warnings(selection, path, answer);
        if (!selection->samples.count)
            answer_warn(answer, "nothing of that source passes the filters; the trace lasts %s",
                        format_duration(model->duration_ns).text);
        return;
    }
    if (holds_only_counts(model))
        return;
    // What an extract lacks says nothing of how it was recorded.
    if (model->extract.narrows && !model->samples.count &&
        (accounts.samples ||
         !(model->probes.count || model->counter_value_count || model->event_count))) {
        answer_warn(answer, "%s the filters: %s",
                    accounts.samples ? "no sample passes" : "no sample or event passes",
                    model->extract.filter);
        return;
    }
    if (model->probes.count && !model->samples.count) {
        answer_warn(answer, "there are probes, but no samples; see: kerntide probes %s", path);
        return;
    }
    if (model->counter_value_count && !model->samples.count) {
        answer_warn(answer, "there are counters, but no samples; see: kerntide counters --input %s",
                    path);
        return;
    }
    if (holds_only_events(model)) {
        answer_warn(answer, "there are events, but no samples; see: kerntide events %s --summary%s",
                    path,
                    model->sources.count > 1
                        ? ""
                        : advice_by_recorder(model, ", or record with -F 997 too", ""));
        return;
    }
    warn_of_truncation(selection, &accounts, answer);
    add_symbol_warnings(selection, path, answer);
    if (selection->samples.count || !selection->narrows)
        warn_of_interrupts(model, path, answer);
    if (selection->source && source_status_of(model, selection->source) == STATUS_NOT_COUNTED)
        return;
    if ((model->samples.count || accounts.samples) && !selection->samples.count)
        answer_warn(answer,
                    "no sample passes the filters; the trace lasts %s, and kerntide report --by "
                    "process,thread,cpu,mode shows what it holds",
                    format_duration(model->duration_ns).text);
    else if (model->sources.count == 1 && accounts.finished && !model->samples.count)
        answer_warn(answer, "the trace has no events, and samples were not asked for; check the "
                            "names after --provider and --trace, or record with -F 997");
    else if (!model->samples.count && accounts.finished && !accounts.lost_samples &&
             (accounts.timer || !vector_last(&model->sources)->is_tallied))
        answer_warn(answer, "there are no samples: the target used almost no CPU time; record for "
                            "longer, or raise -F");
}
