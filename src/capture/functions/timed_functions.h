// The functions that a recording times, by the numbers that the BPF programs know them by.
#pragma once

#include "base/string_pool.h"
#include "capture/functions/layout.h"

struct timed_function {
    const char *name, *module;
};

// A zeroed struct is empty.
struct timed_functions {
    VECTOR(struct timed_function) list; // By number, less TRIAL_COUNT.
    struct id_map numbers;
    struct string_pool names;
};

static inline void timed_functions_deinit(struct timed_functions *functions)
{
    vector_deinit(&functions->list);
    id_map_deinit(&functions->numbers);
    string_pool_deinit(&functions->names);
}

// Functions of one name in one module, such as overloads and clones, share a number and a row.
static inline uint32_t timed_functions_number(struct timed_functions *functions, const char *module,
                                              const char *name)
{
    module = string_pool_intern(&functions->names, module);
    uint32_t number = id_map_number(&functions->numbers, string_pool_id(&functions->names, name),
                                    (uintptr_t)module);
    if (number > functions->list.count)
        vector_push(&functions->list, {string_pool_intern(&functions->names, name), module});
    return TRIAL_COUNT + number - 1;
}
