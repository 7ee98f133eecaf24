// What stands behind binary.h: an image, and a list of readers.
//
// The image is the file that was mapped, in one format. It has the header and the code. A reader
// knows one kind of table, in that file or elsewhere, and answers for names, lines or unwind rules.
// A binary asks its readers in the order in which they were added, and takes the first answer.
#pragma once

#include "binary/binary.h"

struct line_job;

// Each operation takes the image, and does what the function of that name in binary.h does.
struct image_operations {
    void (*destroy)(void *image);
    uint64_t (*offset_bias)(const void *image, uint64_t offset, uint64_t size);
    bool (*changed)(const void *image);
    bool (*is_program)(const void *image);
    bool (*read_code_around)(const void *image, file_address within, struct address_range *range,
                             struct buffer *code);
    const char *(*symbol_file)(void *image);
    // Returns true if the image now has another debug file.
    bool (*download_debug_file)(void *image);
};

// Each operation takes the reader, and does what the function of that name in binary.h does. All
// but `destroy` may be NULL.
struct reader_operations {
    void (*destroy)(void *reader);
    // The image has another debug file, and has closed the one before.
    void (*forget_debug_file)(void *reader);
    bool (*was_overwritten)(void *reader);
    bool (*has_all_symbols)(void *reader);
    struct language_marks *(*language_marks)(void *reader);
    // A symbol without a name is used only if no later reader has one with a name.
    const struct symbol *(*find_function)(void *reader, file_address address);
    void (*add_aliases)(void *reader, const struct symbol *symbol, struct text_vector *names);
    void (*list_functions)(void *reader, struct symbol_list *ret);
    const struct symbol *(*find_variable)(void *reader, file_address address);
    bool (*find_rule)(void *reader, file_address address, struct stated_rule *ret);
    bool (*has_lines)(void *reader);
    bool (*has_all_lines)(void *reader);
    // Appends results, in any order, for what the job asks. DWARF's results are there already, to
    // keep or to replace: lines/lines.c reads DWARF for many binaries at once, in child processes.
    void (*add_lines)(void *reader, struct line_job *job);
};

// Takes over `image`. Code that has no file, such as a JIT compiler's, has NULL for both.
struct binary *binary_assemble(struct binary_header header,
                               const struct image_operations *operations, void *image);
// Takes over `reader`.
void binary_add_reader(struct binary *binary, const struct reader_operations *operations,
                       void *reader);
// These return NULL if the binary has none of that kind.
void *binary_image(const struct binary *binary, const struct image_operations *kind);
void *binary_reader(const struct binary *binary, const struct reader_operations *kind);

// Whether a reader's `add_lines` answers for all of the code, so that DWARF need not be read.
bool binary_has_all_lines(struct binary *binary);
// Calls each reader's `add_lines`.
void binary_add_lines(struct binary *binary, struct line_job *job);
