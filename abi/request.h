// Matches catalog entries against a request. The recorder does so for the entries that it finds,
// and the program for those that it adds later.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "abi/provider_guid.h"

static inline bool kt_rule_names(const struct kt_rule *rule, const struct kt_guid *provider)
{
    static const struct kt_guid every;
    return memcmp(&rule->provider, provider, sizeof(every)) == 0 ||
           memcmp(&rule->provider, &every, sizeof(every)) == 0;
}

// As in ETW, an event without keywords passes every mask, and an ANY of 0 is every keyword.
static inline bool kt_rule_passes(const struct kt_rule *rule, unsigned level, uint64_t keywords)
{
    return level <= rule->level && (!keywords || ((!rule->any || keywords & rule->any) &&
                                                  (keywords & rule->all) == rule->all));
}

static inline bool kt_request_wants(const struct kt_request *request, const struct kt_entry *entry)
{
    if (entry->kind != KT_ENTRY_EVENT)
        return entry->kind == KT_ENTRY_PROBE && request->wants_passes;
    struct kt_guid provider = kt_provider_guid(entry->text);
    for (unsigned i = 0; i < request->rule_count && i < KT_MAX_RULES; i++)
        if (kt_rule_names(&request->rules[i], &provider) &&
            kt_rule_passes(&request->rules[i], entry->level, entry->keywords))
            return true;
    return false;
}

static inline size_t kt_request_size(const struct kt_request *request)
{
    unsigned count = request->rule_count < KT_MAX_RULES ? request->rule_count : KT_MAX_RULES;
    return offsetof(struct kt_request, rules) + count * sizeof(struct kt_rule);
}

// Returns the address's length.
static inline socklen_t kt_session_address(uint64_t session, struct sockaddr_un *ret)
{
    *ret = (struct sockaddr_un){AF_UNIX, "\0" KT_SOCKET_PREFIX};
    char *next = ret->sun_path + sizeof(KT_SOCKET_PREFIX);
    for (int shift = 60; shift >= 0; shift -= 4)
        *next++ = "0123456789abcdef"[session >> shift & 15];
    return (socklen_t)(next - (char *)ret);
}

static inline void kt_set_wanted(struct kt_memory *memory, unsigned id, unsigned slot, bool wanted)
{
    if (wanted)
        memory->sessions[id] |= (uint8_t)(1U << slot);
    else if (memory->sessions[id] >> slot & 1)
        memory->sessions[id] &= (uint8_t) ~(1U << slot);
}
