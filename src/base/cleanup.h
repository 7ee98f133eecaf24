// Scope-bound ownership: a variable marked here is released when it goes out of scope.
#pragma once

#include <stdlib.h>

#define CLEANUP(function) __attribute__((cleanup(function)))

// For a pointer from malloc, or NULL.
#define AUTO_FREE CLEANUP(cleanup_pointer)

static inline void cleanup_pointer(void *pointer)
{
    free(*(void **)pointer);
}

// Defines NAME_destroyp, for CLEANUP on a pointer that NAME_destroy releases.
#define DEFINE_DESTROYP(name)                                                                      \
    static inline void name##_destroyp(struct name **object)                                       \
    {                                                                                              \
        if (*object)                                                                               \
            name##_destroy(*object);                                                               \
    }

// Moves ownership out of a scope-bound variable.
#define take_pointer(variable)                                                                     \
    ({                                                                                             \
        __auto_type taken_ = (variable);                                                           \
        (variable) = NULL;                                                                         \
        taken_;                                                                                    \
    })
