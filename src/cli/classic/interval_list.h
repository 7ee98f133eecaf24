// An interval for each of some sources, and the file in which one such list is kept.
#pragma once

#include "base/arena.h"
#include "pmu/catalog.h"

// The timer's interval is in units of 100 ns, so no other name of the same clock stands for it.
#define TIMER_SOURCE "Timer"

struct source_interval {
    const char *source;
    uint64_t interval;
};

// A source is found by any of its names.
struct interval_list {
    VECTOR(struct source_interval) entries;
    struct pmu_catalog *catalog;
    struct arena arena;
};

// `additions` must outlive the list.
MUST_CHECK struct error *interval_list_init(struct interval_list *list,
                                            const struct pmu_additions *additions);
void interval_list_deinit(struct interval_list *list);

// Returns NULL if the list has no such source.
const struct source_interval *interval_list_find(const struct interval_list *list,
                                                 const char *source);
void interval_list_set(struct interval_list *list, const char *source, uint64_t interval);
// Returns false if the list has no such source.
bool interval_list_remove(struct interval_list *list, const char *source);

// Adds those that this user has kept.
MUST_CHECK struct error *interval_list_load(struct interval_list *list);
// Replaces the stored intervals with those of `list`.
MUST_CHECK struct error *interval_list_store(const struct interval_list *list);
