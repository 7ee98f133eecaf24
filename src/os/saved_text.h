// Text files as people save them, on any system.
#pragma once

#include "base/bytes.h"

// How a file was read.
struct decoding {
    char encoding[48];
    bool is_guess;      // Nothing in the file states it, so the user should be told.
    bool has_flaw;      // Invalid bytes were replaced with U+FFFD.
    bool is_cut;        // The file ends within a character, which is dropped.
    unsigned odd_line;  // The first line, from 1, with one of those three.
    unsigned zero_line; // The first line that had a zero byte, or 0.
};

// Replaces `ret` with `saved` in UTF-8, with \n for every line ending, and without a byte order
// mark or a zero byte. `encoding` is a name that iconv knows, or NULL to have it detected.
MUST_CHECK struct error *saved_text_decode(struct bytes saved, const char *encoding,
                                           struct buffer *ret, struct decoding *ret_decoding);

// Cuts spaces and tabs, and no-break spaces, from both ends, in place.
char *saved_text_trim(char *text);
