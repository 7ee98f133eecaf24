// Words of a command line that is shown to be read, or pasted into a shell.
#pragma once

#include "base/bytes.h"

// Appends `word`, in single quotes if a shell needs them.
void append_shell_word(struct buffer *out, const char *word);
// Like append_shell_word, but returns text that the caller frees.
char *shell_word(const char *word);
