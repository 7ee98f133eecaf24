#include "cli/messages.h"
#include "cli/output.h"
#include "plan/profiles.h"
#include "pmu/listing.h"

static void profile_request_deinit(struct profile_request *request)
{
    vector_deinit(&request->names);
}

static struct error *forget(const struct text_vector *names)
{
    vector_for_each (name, names) {
        TRY(pmu_definitions_forget(*name));
        say("removed %s", *name);
    }
    return NULL;
}

static struct error *run(int count, char **arguments, int *status)
{
    struct output output = {0};
    CLEANUP(plan_deinit) struct plan plan = {0};
    CLEANUP(profile_request_deinit) struct profile_request profiles = {0};
    AUTO_VECTOR struct text_vector forgotten = {0};
    bool all = false, stored = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_options(
        &options,
        {"all", 0, NULL, "Also perf's aliases and cache events, and libpfm4's names", option_flag,
         &all},
        {"event-file", 0, "PATH", "Also those in a vendor's JSON, or in a folder of it",
         option_text_list, &plan.pmu.additions.event_files},
        {"profile", 0, "FILE.wprp[!NAME]", "Also those that this profile defines", option_text_list,
         &profiles.names},
        {"stored", 0, NULL, "Only those that a profile stored with Persist", option_flag, &stored},
        {"forget", 0, "NAME", "Remove a stored source", option_text_list, &forgotten});
    add_encoding_option(&options, &profiles.encoding);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&sources_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (forgotten.count && operands.count)
        return error_usage("--forget takes one name; put it before '%s' too", operands.items[0]);
    if (all && stored)
        return error_usage("--all and --stored contradict each other; leave one out");
    if (forgotten.count)
        return forget(&forgotten);
    TRY(output_check(&output));

    plan.pmu.additions.encoding = profiles.encoding;
    uint64_t circular_size;
    if (profiles.names.count)
        TRY(plan_add_profiles(&plan, &profiles, &circular_size));
    struct source_query query = {
        .additions = plan.pmu.additions,
        .names = {(const char **)operands.items, operands.count},
        .sets = all      ? PMU_NAMES_ALL
                : stored ? PMU_NAMES_STORED
                         : 0,
    };
    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(list_sources(&query, &answer));
    return output_list(&output, &answer);
}

const struct cli_command sources_command = {
    .name = "sources",
    .summary = "List what can be counted or sampled here: PMU and software events",
    .usage = "[OPTIONS] [NAME | PATTERN]...",
    .description = "Shows each source's id, its default and allowed intervals, whether it works\n"
                   "here, and which session uses it. For those that you name, it adds what they\n"
                   "count, their encodings, and why they do not work.",
    .examples = "  kerntide sources\n"
                "  kerntide sources TotalCycles cpu/event=0xc0/u '*tlb*'\n"
                "  kerntide sources --event-file ~/perfmon 'L1D*'\n"
                "  kerntide sources --forget SplitLock\n",
    .run = run,
};
