// Showing a page to the person at the keyboard.
#pragma once

#include "base/error.h"

// Starts $BROWSER, or else the desktop's browser, and returns once the browser has read the page or
// a stop signal is pending.
MUST_CHECK struct error *show_in_browser(const char *path);
