// The runtimes that generate code, as far as their code or the way to name it differs.
#pragma once

// A trace stores these numbers. A process that has several counts as having the last.
enum runtime {
    RUNTIME_UNKNOWN = 0,
    RUNTIME_PYTHON = 1,
    RUNTIME_LUAJIT = 2,
    RUNTIME_PHP = 3,
    RUNTIME_RUBY = 4,
    RUNTIME_ERLANG = 5,
    RUNTIME_JULIA = 6,
    RUNTIME_MONO = 7,
    RUNTIME_NODE = 8,
    RUNTIME_DOTNET = 9,
    RUNTIME_JVM = 10,
    RUNTIME_LIMIT,
};

#define PROBLEM_JITDUMP_UNFINISHED "the runtime had not written all of its jitdump yet"

// Returns the runtime of a process that has mapped the file at `path`.
enum runtime runtime_of_file(const char *path);
