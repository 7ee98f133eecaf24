// `top` on the screen: the loop that reads keys and refreshes the window.
#pragma once

#include "cli/top/sampler.h"
#include "cli/top/view.h"

// The sampler has started, and the terminal is open. This closes the terminal. If the recording
// ends by itself, the last table is then printed.
MUST_CHECK struct error *browse(struct sampler *sampler, const struct view *first);
