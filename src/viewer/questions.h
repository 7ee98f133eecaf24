// What answers each question of the page. viewer.c has their names.
#pragma once

#include "viewer/question.h"

typedef struct error *answerer(struct question *question, struct answer *answer);

answerer describe_trace, describe_selection;            // description.c
answerer spell_command, fold_names;                     // words.c
answerer report_samples, report_cpus, report_code;      // samples.c
answerer report_inclusive, list_branches, find_path;    // stacks/answers.c
answerer read_search;                                   // events/search.c
answerer count_event_kinds, list_events, spread_events; // events/listing.c
answerer list_stack_sources, describe_event;            // events/details.c
answerer group_events;                                  // events/groups.c
answerer report_waits, spread_waits, describe_span;     // waits.c
answerer report_interrupts, list_runs, spread_runs;     // interrupts.c
answerer describe_run;                                  // interrupts.c
answerer report_probes, report_counters, report_pmc;    // counters.c
answerer describe_subject, report_why;                  // path/reports.c
answerer report_locks, report_processes;                // path/reports.c
answerer list_path_threads, plot_stretches;             // path/stretches.c
answerer describe_stretch;                              // path/stretches.c
answerer plot_strip;                                    // timeline/strip.c
answerer list_tracks;                                   // timeline/tracks.c
answerer plot_track, hit_track;                         // timeline/plots.c
