#include "capture/providers/coverage.h"

#include <errno.h>
#include <fcntl.h>

#include "abi/request.h"
#include "base/suggest.h"
#include "base/text.h"
#include "os/file.h"

#define MAX_REMEMBERED_PROVIDERS 4096
#define MAX_PROVIDER_NOTES 3
#define TO_HAVE_ALL                                                                                \
    "to have them all, use record -- COMMAND, and let it keep " KT_REQUESTS_VARIABLE               \
    " and its network namespace"

enum attach_state {
    STATE_EXPECTED = 1,
    STATE_ATTACHED,
    STATE_REFUSED,
};

void coverage_deinit(struct provider_coverage *coverage)
{
    string_pool_deinit(&coverage->providers);
    id_map_deinit(&coverage->attach_states);
    error_destroy(coverage->first_refusal);
}

// Returns the previous state.
static enum attach_state set_attach_state(struct provider_coverage *coverage, pid_t pid,
                                          enum attach_state attach_state)
{
    uint32_t *known = id_map_slot(&coverage->attach_states, 0, (uint64_t)pid);
    enum attach_state before = *known;
    *known = maximum(before, attach_state);
    return before;
}

void coverage_expect(struct provider_coverage *coverage, pid_t pid)
{
    set_attach_state(coverage, pid, STATE_EXPECTED);
}

static bool is_short_of_descriptors(void)
{
    int ends[2][2] = {{-1, -1}, {-1, -1}};
    bool is_short = pipe2(ends[0], O_CLOEXEC) < 0 || pipe2(ends[1], O_CLOEXEC) < 0;
    for (int i = 0; i < 4; i++)
        cleanup_descriptor(&ends[i / 2][i % 2]);
    return is_short;
}

void coverage_add_refusal(struct provider_coverage *coverage, pid_t pid, struct error *refusal)
{
    if (refusal && set_attach_state(coverage, pid, STATE_REFUSED) != STATE_REFUSED &&
        !coverage->refused_count++)
        coverage->first_refusal =
            refusal->number == EMFILE || is_short_of_descriptors()
                ? error_failure("there were too many open files; raise ulimit -n")
                : take_pointer(refusal);
    error_destroy(refusal);
}

static uint64_t rules_naming(const struct kt_request *request, const char *provider)
{
    struct kt_guid guid = kt_provider_guid(provider);
    uint64_t rules = 0;
    for (unsigned i = 0; i < request->rule_count; i++)
        rules |= (uint64_t)kt_rule_names(&request->rules[i], &guid) << i;
    return rules;
}

void coverage_add(struct provider_coverage *coverage, const struct program *program)
{
    const struct provider_session *session = program->session;
    uint64_t met_rules = 0;
    const char *last = "";
    struct catalog_entry entry;
    for (unsigned id = 1, limit = catalog_limit(&program->memory); id < limit; id++) {
        if (!catalog_read(&program->memory, id, &entry) || entry.heading.kind != KT_ENTRY_EVENT ||
            (*last && text_equal(entry.provider, last)))
            continue;
        met_rules |= rules_naming(&session->request, entry.provider);
        if (coverage->providers.texts.count < MAX_REMEMBERED_PROVIDERS)
            last = string_pool_intern(&coverage->providers, entry.provider);
    }
    coverage->met_rules |= met_rules;
    set_attach_state(coverage, program->memory.pid, STATE_ATTACHED);
    if (!slot_is_held(&program->memory, program->slot))
        send_note(session->sender,
                  "%s lost touch with the recorder and turned its events off, so the later ones "
                  "are missing; let it keep its descriptors or its network namespace",
                  program->name);
    if (program->late && met_rules && !coverage->late_count++)
        memcpy(coverage->first_late, program->name, sizeof(program->name));
    if (program->memory.header->refused_entries)
        send_note(session->sender,
                  "%s has events that cannot be recorded: a process may have 32,767 kinds, in "
                  "3 MiB of names, and 8 KiB for each",
                  program->name);
}

static const char *processes(uint64_t count)
{
    return count == 1 ? "process" : "processes";
}

// Returns whether any process was missed.
static bool report_missed(const struct provider_coverage *coverage, uint64_t counted,
                          const struct provider_session *session)
{
    uint64_t missed = 0;
    for (size_t i = 0; i < coverage->attach_states.capacity; i++)
        missed += coverage->attach_states.entries[i].id == STATE_EXPECTED;
    // Probes have no count of losses.
    missed -= session->scope->plan->probes ? 0 : minimum(missed, counted);
    if (missed || coverage->refused_count)
        sender_mark_incomplete(session->sender);
    if (missed)
        send_note(
            session->sender,
            "%s %s loaded libkerntide and ended before we came, or published nothing; any events "
            "and probes of theirs are missing, and are not counted as lost; " TO_HAVE_ALL,
            format_count(missed).text, processes(missed));
    if (coverage->refused_count)
        send_note(session->sender, "the events of %s %s are missing: %s",
                  format_count(coverage->refused_count).text, processes(coverage->refused_count),
                  coverage->first_refusal->message);
    return missed || counted || coverage->refused_count;
}

// A profile can name dozens of providers.
static void report_many_unmet(const struct provider_coverage *coverage,
                              const struct provider_session *session)
{
    const struct provider_requests *requests = &session->scope->plan->providers;
    AUTO_VECTOR struct buffer names = {0};
    for (size_t i = 0; i < requests->count; i++)
        if (!(coverage->met_rules >> i & 1))
            buffer_printf(&names, "%s%s", names.count ? ", " : "", requests->items[i].name);
    send_note(session->sender,
              "no recorded process had the providers %s; kerntide providers lists those of "
              "running programs",
              buffer_text(&names));
}

void coverage_report(const struct provider_coverage *coverage, uint64_t counted,
                     const struct provider_session *session)
{
    if (coverage->late_count)
        send_note(session->sender,
                  "%s %s (the first was %s) started unannounced, and any events from the "
                  "moments until we came are missing; " TO_HAVE_ALL,
                  format_count(coverage->late_count).text, processes(coverage->late_count),
                  coverage->first_late);
    if (report_missed(coverage, counted, session))
        return;
    const struct plan *plan = session->scope->plan;
    if (plan->probes && !plan->implies_probes && !session->found_probes &&
        !plan->functions.timed.count)
        send_note(session->sender,
                  "nothing that was recorded had probes; add PERF_ENTRY and PERF_EXIT "
                  "from <kerntide/probe.h>, and build without -DPERFORMANCE=0");
    if (plan->implies_providers)
        return;
    const struct provider_requests *requests = &plan->providers;
    if (requests->count - (size_t)__builtin_popcountll(coverage->met_rules) > MAX_PROVIDER_NOTES) {
        report_many_unmet(coverage, session);
        return;
    }
    for (size_t i = 0; i < requests->count; i++) {
        if (coverage->met_rules >> i & 1)
            continue;
        const char *name = requests->items[i].name;
        AUTO_FREE char *near = suggest_names(name, &coverage->providers.texts);
        if (near)
            send_note(session->sender,
                      "no recorded process had the provider '%s'; did you mean %s?", name, near);
        else
            send_note(session->sender,
                      "no recorded process had the provider '%s'; kerntide providers lists "
                      "those of running programs",
                      name);
    }
}
