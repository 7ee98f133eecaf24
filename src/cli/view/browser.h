// Showing a page to the person at the keyboard.
#pragma once

#include "base/error.h"

// Starts $BROWSER, or else the desktop's own, and returns once that has read the page. It also
// returns if a stop signal is pending.
MUST_CHECK struct error *show_in_browser(const char *path);
