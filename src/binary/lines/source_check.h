// Whether a text is the source file that a binary was built from.
//
// The best evidence is a digest: DWARF 5 can have one, and a trace takes one while the file is
// known to be right. Without that, a file that is older than the binary is taken to be right. A
// newer one may only have been touched or checked out again, so it is held against the line table,
// each of whose columns must be where a token starts.
#pragma once

#include "binary/lines/lines.h"

// Of a file's MD5: enough to notice a change, and little to guess its text by. Never 0.
uint64_t source_digest_of_md5(const uint8_t md5[16]);
uint64_t source_digest(struct bytes text);
// Also if it differs only in having or lacking Windows' line endings.
bool source_has_digest(struct bytes text, uint64_t digest);
// The one that the DWARF has for the file, or 0.
uint64_t find_source_digest(const struct line_results *results, const char *path);

enum source_match {
    SOURCE_UNCHECKED,
    SOURCE_SAME,
    SOURCE_DIFFERENT,
};

// For the files of one binary. Zeroed, with the first three members set, it is ready for use.
struct source_checker {
    struct binary *binary; // May be NULL.
    struct symbol_search *search;
    struct line_query query; // Owned. Addresses of the code whose files will be checked.
    struct line_results evidence;
    bool has_asked;
};

void source_checker_deinit(struct source_checker *checker);
// False too if there is no binary.
bool source_is_older(const struct source_checker *checker, const struct stat *status);
// By the binary's DWARF alone, which the first call reads.
enum source_match source_check(struct source_checker *checker, const char *path, struct bytes text);
