// Chooses what `top` shows for its state: the title, the body and the last line.
#pragma once

#include "cli/top/browser_state.h"

void browser_draw(struct browser *browser);
