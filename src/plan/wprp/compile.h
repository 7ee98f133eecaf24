// Turns profiles into a plan. Each part of a profile goes into the plan or into its remarks.
#pragma once

#include "plan/profiles.h"
#include "plan/wprp/file.h"

enum file_mode {
    FILE_SEQUENTIAL,
    FILE_CIRCULAR,
    FILE_NEW_FILE,
};

struct collector {
    const char *name;
    bool is_system;
    uint64_t buffer_space, max_file_size; // In bytes; 0 if the profile does not say.
    enum file_mode file_mode;
};

struct wanted_provider {
    const char *name, *id;
    struct kt_rule rule;
    struct name_filter filter; // Until the plan takes it.
};

// What depends on every profile is gathered here, and goes into the plan at the end.
struct compiler {
    struct plan *plan;
    bool has_timer_flag;
    bool has_file_profile, has_memory_profile;
    unsigned keywords_on, stacks_on; // A bit for each meaning in keywords.c.
    struct text_vector stacks;
    VECTOR(struct collector) collectors;
    VECTOR(struct wanted_provider) providers;
    struct arena arena;
};

void compiler_init(struct compiler *compiler, struct plan *plan);
void compiler_deinit(struct compiler *compiler);

MUST_CHECK struct error *compile_profile(struct compiler *compiler, const struct wprp *file,
                                         const struct element *profile);
// `circular_size` is as for `plan_add_profiles`.
void compiler_finish(struct compiler *compiler, enum logging_mode mode, uint64_t *circular_size);

// The rest is for the files that compile each part.

void omit(struct compiler *compiler, enum omission_kind kind, const char *part, const char *name,
          const char *reason);
// Reports as omitted every attribute and child that is not in these space-separated lists.
void omit_others(struct compiler *compiler, const struct element *element, const char *attributes,
                 const char *children);
// Gives the children that have this tag, in the list of `parent` that is named for it. Each has a
// Value.
MUST_CHECK struct error *list_items(struct compiler *compiler, const struct element *parent,
                                    const char *tag, struct element_list *ret);

// keywords.c
MUST_CHECK struct error *compile_system_provider(struct compiler *compiler,
                                                 const struct element *provider);
void finish_stacks(struct compiler *compiler);
// What --pmc calls the kernel event that WPR calls `name`, or NULL.
const char *linux_event(const char *name);

// hardware.c
MUST_CHECK struct error *compile_hardware_counter(struct compiler *compiler,
                                                  const struct element *counter);

// event_providers.c
MUST_CHECK struct error *compile_event_provider(struct compiler *compiler,
                                                const struct element *provider);
void finish_event_providers(struct compiler *compiler);

// buffers.c
MUST_CHECK struct error *compile_buffers(struct compiler *compiler,
                                         const struct element *collector);
uint64_t finish_buffers(struct compiler *compiler, enum logging_mode mode, uint64_t circular_size);
