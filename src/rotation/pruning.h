// Keeps a session's folder of periods within its size.
#pragma once

#include <stdint.h>

// Deletes the oldest files until the rest take at most `size` bytes, and returns their size. The
// newest file that began at or before `spared_unix_ns` stays, and so do all later ones. A file is
// counted or deleted only if a session of this name and user wrote it, and it has not been renamed.
// `folder` ends in a slash.
uint64_t prune_periods(const char *folder, const char *session, uint64_t size,
                       uint64_t spared_unix_ns);
