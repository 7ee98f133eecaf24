// The secret that a server asks of its clients. It is only ever kept in a file.
#pragma once

#include "base/error.h"

#define MIN_TOKEN_LENGTH 16
#define MAX_TOKEN_LENGTH 256

struct token {
    char text[MAX_TOKEN_LENGTH + 1]; // Padded with zeros.
};

// Writes a random token to a new file that only its owner can read. Under sudo, the owner is the
// invoking user. If the file exists, the error's number is EEXIST.
MUST_CHECK struct error *token_create(const char *path, struct token *ret);
// Reads the token from `path`, or creates that file if it is missing. Refuses a file whose contents
// other users could know.
MUST_CHECK struct error *token_read_or_create(const char *path, struct token *ret);
// Compares in a time that does not depend on the token. `offered` may be NULL.
bool token_matches(const struct token *token, const char *offered);
