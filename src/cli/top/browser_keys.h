// The action of each key in `top`.
#pragma once

#include "cli/top/browser_state.h"

// `key` comes from `terminal_read_key`. Fails only if the recording cannot go on.
MUST_CHECK struct error *browser_press(struct browser *browser, int key);
