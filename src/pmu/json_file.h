// Reads the small text files that define events, however they were saved.
#pragma once

#include <jansson.h>

#include "base/bytes.h"

// Replaces `ret` with the text, in UTF-8.
MUST_CHECK struct error *definition_file_read(const char *path, const char *encoding,
                                              struct buffer *ret);
// An error gives the line, and then `advice`. The caller releases the document.
MUST_CHECK struct error *json_file_read(const char *path, const char *encoding, const char *advice,
                                        json_t **ret);
