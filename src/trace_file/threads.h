// Threads for the reader, which has none of its own.
#pragma once

#include "trace/unpacker.h"

extern const struct task_runner thread_runner;
