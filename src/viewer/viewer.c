#include "viewer/viewer.h"

#include "base/memory.h"
#include "viewer/packed_answer.h"
#include "viewer/questions.h"

struct viewer {
    struct viewed_traces traces;
    struct answer_packer packer;
};

static const struct {
    const char *name;
    answerer *answer;
} questions[] = {
    {"trace", describe_trace},
    {"selection", describe_selection},
    {"command", spell_command},
    {"fold", fold_names},
    {"report", report_samples},
    {"cpus", report_cpus},
    {"code", report_code},
    {"inclusive", report_inclusive},
    {"branches", list_branches},
    {"path", find_path},
    {"stack-sources", list_stack_sources},
    {"search", read_search},
    {"event-kinds", count_event_kinds},
    {"events", list_events},
    {"event-spread", spread_events},
    {"event-groups", group_events},
    {"event", describe_event},
    {"waits", report_waits},
    {"wait-spread", spread_waits},
    {"span", describe_span},
    {"interrupts", report_interrupts},
    {"runs", list_runs},
    {"run-spread", spread_runs},
    {"run", describe_run},
    {"probes", report_probes},
    {"counters", report_counters},
    {"pmc", report_pmc},
    {"subject", describe_subject},
    {"why", report_why},
    {"locks", report_locks},
    {"processes", report_processes},
    {"path-threads", list_path_threads},
    {"stretches", plot_stretches},
    {"stretch", describe_stretch},
    {"strip", plot_strip},
    {"tracks", list_tracks},
    {"plot", plot_track},
    {"hit", hit_track},
};

struct viewer *viewer_create(void)
{
    return allocate(1, sizeof(struct viewer));
}

void viewer_destroy(struct viewer *viewer)
{
    viewed_traces_deinit(&viewer->traces);
    answer_packer_deinit(&viewer->packer);
    free(viewer);
}

void viewer_add_trace(struct viewer *viewer, uint8_t *bytes, size_t size)
{
    viewed_traces_add(&viewer->traces, bytes, size);
}

static struct error *answer_question(struct question *question, struct answer *answer)
{
    for (size_t i = 0; i < ARRAY_COUNT(questions); i++)
        if (text_equal(questions[i].name, question->name))
            return questions[i].answer(question, answer);
    return error_usage("there is no question '%s'", question->name);
}

const double *viewer_ask(struct viewer *viewer, char *words, size_t size)
{
    CLEANUP(question_deinit) struct question question;
    CLEANUP(answer_deinit) struct answer answer = {0};
    struct error *err = question_init(&question, &viewer->traces, words, size)
                            ?: answer_question(&question, &answer);
    const double *packed = pack_answer(&viewer->packer, &answer, err);
    error_destroy(err);
    return packed;
}
