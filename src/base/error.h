// Errors are sentences for a person: the cause, then the next step.
//
// A fallible function returns NULL or an error that its caller owns, and gives its result through
// its last parameter.
#pragma once

#include <stdbool.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum error_kind {
    ERROR_FAILURE,
    ERROR_USAGE,                  // The request itself is wrong.
    ERROR_COMMAND_NOT_FOUND,      // The command to record does not exist.
    ERROR_COMMAND_NOT_EXECUTABLE, // The command exists, but could not be run.
};

struct error {
    enum error_kind kind;
    int number; // The errno behind it, or 0.
    char *message;
};

#define RETURNS_ERROR MUST_CHECK __attribute__((returns_nonnull))

RETURNS_ERROR PRINTF_LIKE(2) struct error *error_create(enum error_kind kind, const char *format,
                                                        ...);
// Creates an error whose message ends with the description of the errno `number`.
RETURNS_ERROR PRINTF_LIKE(2) struct error *error_system(int number, const char *format, ...);
// Puts what was being done in front of the message, and returns `err`.
RETURNS_ERROR PRINTF_LIKE(2) struct error *error_context(struct error *err, const char *format,
                                                         ...);
// Puts the next step after the message, and returns `err`.
RETURNS_ERROR PRINTF_LIKE(2) struct error *error_advice(struct error *err, const char *format, ...);
// Accepts NULL.
void error_destroy(struct error *err);
// For a check whose reason is of no interest: destroys `err`, and says whether there was none.
static inline bool succeeds(struct error *err)
{
    bool is_none = !err;
    error_destroy(err);
    return is_none;
}

// Where code that cannot print sends a warning that must not wait for its result.
typedef PRINTF_LIKE(1) void warning_sink(const char *format, ...);

#define error_failure(...) error_create(ERROR_FAILURE, __VA_ARGS__)
#define error_usage(...) error_create(ERROR_USAGE, __VA_ARGS__)

// Returns from the calling function if `call` fails.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *tried_ = (call);                                                             \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)
