// Registers the places where a program writes events.
#include <kerntide/event.h>

#include "sdk/catalog.h"

// A field's text starts with its kind and its element size. Kinds 6 and 7 are text and bytes.
static bool is_variable(const char *field)
{
    return field[0] >= '6' || field[1] != '0';
}

// Two threads may register one site at once. They store the same id, or two equivalent ids.
int kt_site_register(struct kt_site *site)
{
    kt_process_ready();
    unsigned field_count = 0;
    uint64_t variable = 0;
    const char *end = site->fields;
    for (; *end; end += strlen(end) + 1)
        variable |= (uint64_t)is_variable(end) << field_count++;

    struct kt_entry heading = {site->keywords, .kind = KT_ENTRY_EVENT, .level = site->level,
                               .opcode = site->opcode};
    struct kt_text parts[] = {kt_whole_text(site->provider),
                              kt_whole_text(site->name),
                              {site->fields, (size_t)(end - site->fields)}};
    unsigned id = kt_memory ? kt_catalog_add(&heading, parts, 3) : 0;
    const char *sessions = id ? (const char *)&kt_memory->sessions[id] : &kt_no_sessions;
    __atomic_store_n(&site->field_count, field_count, __ATOMIC_RELAXED);
    __atomic_store_n(&site->variable, variable, __ATOMIC_RELAXED);
    __atomic_store_n(&site->sessions, sessions, __ATOMIC_RELEASE);
    __atomic_store_n(&site->id, id, __ATOMIC_RELEASE);
    return KT_LOAD_(sessions) != 0;
}

// Each file with a provider calls this, for all the sites of its program or library.
void kt_sites_register(struct kt_site *const *first, struct kt_site *const *end)
{
    SMALL_STATE static _Atomic(struct kt_site *const *) last_done;
    if (first == end || (last_done == first && KT_LOAD_(&(*first)->id)))
        return;
    for (struct kt_site *const *site = first; site < end; site++)
        if (*site && !KT_LOAD_(&(*site)->id))
            kt_site_register(*site);
    last_done = first;
}

// A thread takes a batch at a time, so that threads do not contend.
uint64_t kt_activity_new(void)
{
    enum {
        BATCH = 1024
    };
    static _Atomic uint64_t taken;
    static _Thread_local uint64_t last __attribute__((tls_model("initial-exec")));
    if (kt_depth)
        return atomic_fetch_add(&taken, BATCH) + 1;
    kt_enter();
    if (last % BATCH == 0)
        last = atomic_fetch_add(&taken, BATCH);
    uint64_t activity = ++last;
    kt_leave(0);
    return activity;
}
