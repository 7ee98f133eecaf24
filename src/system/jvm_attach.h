// Asks a running HotSpot JVM to write its perf map, as `jcmd PID Compiler.perfmap` does.
//
// A JVM takes commands on a socket in its /tmp, which it opens when it gets SIGQUIT and finds a
// file that asks for it. That signal ends most other programs, and a JVM that is still starting. So
// it is sent only to a process of the `java` launcher that has started all its own threads.
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct jvm {
    pid_t pid;
    int pidfd;
    bool was_signalled; // Since it last answered.
};

enum jvm_outcome {
    JVM_WROTE_MAP,
    JVM_NOT_READY, // The JVM is starting or stopped, and was left alone.
    JVM_GONE,
};

// Waits some seconds at most for the JVM. For another user's JVM, the calling thread takes on that
// user's ids meanwhile, so it must do nothing else.
MUST_CHECK struct error *jvm_request_perf_map(struct jvm *jvm, enum jvm_outcome *ret);
