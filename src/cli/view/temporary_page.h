// A place for a page that is only to be looked at.
#pragma once

#include <signal.h>

#include "base/error.h"

// A zeroed one is none. While there is one, the signals that stop a program wait for its removal.
struct temporary_page {
    char *folder, *path;
    sigset_t original_mask;
};

// Makes a folder that only this user can read, and names the page in it after `trace`.
MUST_CHECK struct error *temporary_page_init(struct temporary_page *page, const char *trace);
void temporary_page_deinit(struct temporary_page *page);
