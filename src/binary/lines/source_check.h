// Whether a text is the source file that a binary was built from.
//
// The best evidence is a digest: DWARF 5 can have one, and a trace takes one while the file is
// known to be right. Without that, a file that is older than the binary is taken to be right. A
// newer one may only have been touched or checked out again, so it is checked against the line
// table: every column there must be the start of a token.
#pragma once

#include "binary/lines/lines.h"

// Shortens a file's MD5 to 64 bits: enough to notice a change, and little help in guessing the
// text. Never 0.
uint64_t source_digest_of_md5(const uint8_t md5[16]);
uint64_t source_digest(struct bytes text);
// Also true if the text differs only in CRLF versus LF line endings.
bool source_has_digest(struct bytes text, uint64_t digest);
// Returns the digest that the DWARF has for the file, or 0.
uint64_t find_source_digest(const struct line_results *results, const char *path);

enum source_match {
    SOURCE_UNCHECKED,
    SOURCE_SAME,
    SOURCE_DIFFERENT,
};

// Checks the source files of one binary. To initialise, zero it and set the first three members.
struct source_checker {
    struct binary *binary; // May be NULL.
    struct symbol_search *search;
    struct line_query query; // Owned. Addresses of the code whose files will be checked.
    struct line_results evidence;
    bool has_asked;
};

void source_checker_deinit(struct source_checker *checker);
// Whether the file is older than the binary. False if there is no binary.
bool source_is_older(const struct source_checker *checker, const struct stat *status);
// Checks `text` against the binary's DWARF alone, which the first call reads.
enum source_match source_check(struct source_checker *checker, const char *path, struct bytes text);
