// Shows base/progress.h's reports on the status line, once work has gone on for half a second.
#pragma once

#include "base/progress.h"

// Standard output is about to be written. If that may reach the terminal, directly or through a
// pager, no more progress is shown.
void progress_yield_to_output(void);
