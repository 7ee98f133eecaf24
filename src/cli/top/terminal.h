// The whole terminal, through ncurses: lines of text out, keys in.
//
// The terminal is restored by `terminal_close`, at Ctrl-Z, and at any signal that ends the process
// and can be caught.
#pragma once

#include <poll.h>
#include <signal.h>

#include "base/error.h"
#include "cli/output.h"

enum text_style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_BAR,
    STYLE_SELECTED,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_WARNING,
    STYLE_COUNT,
};

// A key is a byte, or one of these.
enum terminal_key {
    NO_KEY = -1,
    ESCAPE_KEY = 27,
    UP_KEY = 256,
    DOWN_KEY,
    LEFT_KEY,
    RIGHT_KEY,
    PAGE_UP_KEY,
    PAGE_DOWN_KEY,
    HOME_KEY,
    END_KEY,
    ENTER_KEY,
    BACKSPACE_KEY,
    OTHER_KEY, // A change of size too.
};

// There is one terminal, as signal handlers must find it.

// On standard input and output. Fails without ncurses, or if the terminal cannot move its cursor.
MUST_CHECK struct error *terminal_open(void);
// Does nothing unless the terminal is open.
void terminal_close(void);
// For a process that is about to die without unwinding: gives the terminal its modes and its screen
// back. Does nothing unless this very process has the terminal open, so a forked child may call it.
void terminal_restore(void);

// Like ppoll, but also returns after a change of size and after a suspension.
void terminal_poll(struct pollfd *watched, size_t count, const struct timespec *timeout);
// Returns NO_KEY at once if no key is waiting.
int terminal_read_key(void);

struct screen terminal_size(void);
void terminal_erase(void);
// Makes the next `terminal_show` draw everything, and not only what has changed.
void terminal_repaint(void);
// Fills `row` from `column` on with `text`, which must have been escaped, and cuts what is too
// long.
void terminal_put(size_t row, size_t column, enum text_style style, const char *text);
void terminal_show(void);
