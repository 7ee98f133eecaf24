#include "cli/listen/options.h"

#include "serve/session_site.h"

static struct error *option_address(const char *text, void *target)
{
    TRY(address_check(text));
    return option_text(text, target);
}

void add_listen_options(struct cli_options *options, struct listen_options *listen)
{
    add_options(options,
                {"listen", 0, "[HOST:]PORT",
                 "Serve " PROFILE_PATH " and " METRICS_PATH
                 ", on loopback unless a host is named, or on the private socket unix:PATH",
                 option_address, &listen->address},
                {"token-file", 0, "FILE",
                 "With --listen, ask clients for the token in FILE, which is made if it is missing",
                 option_text, &listen->token_path});
}

struct error *listen_options_check(const struct listen_options *listen)
{
    return listen->token_path && !listen->address
               ? error_usage("--token-file is for a session that serves; add --listen PORT")
               : NULL;
}

void listen_options_extend_plan(const struct listen_options *listen, struct plan *plan)
{
    if (listen->address && plan_has_target(plan) && !plan->pmu.sampled.count)
        plan_add_timer(plan);
}
