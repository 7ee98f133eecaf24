// Keeps a session's folder of periods within its size.
#pragma once

#include <stdint.h>

// Deletes the oldest files until the rest take at most `size` bytes, and returns what they take.
// The newest file that began at or before `spared_unix_ns` stays, and so do all later ones.
//
// Only files that a session of this name and user wrote here, under the names that they still
// have, are counted or deleted. `folder` ends in a slash.
uint64_t prune_periods(const char *folder, const char *session, uint64_t size,
                       uint64_t spared_unix_ns);
