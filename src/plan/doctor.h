// What this machine and this user can record, and the command that closes each gap.
#pragma once

#include "table/table.h"

// Adds the table `checks`. Returns whether anything at all can be recorded.
bool doctor_examine(struct answer *answer);
