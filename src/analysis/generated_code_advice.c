#include "analysis/generated_code_advice.h"

#include "base/text.h"
#include "trace/runtimes.h"

#define NO_NAMES "generated code has no names in"

// For a process that wrote neither a perf map nor a jitdump.
static const struct module_warning without_map[RUNTIME_LIMIT] = {
    [RUNTIME_UNKNOWN] = {NO_NAMES, NULL,
                         "have the program or its JIT library write a perf map or a jitdump, and "
                         "record again"},
    [RUNTIME_PYTHON] = {NO_NAMES,
                        "python -X perf names only Python's own functions, and this code is from "
                        "a JIT compiler or an extension",
                        "have that write a perf map or a jitdump, and record again"},
    [RUNTIME_LUAJIT] = {NO_NAMES, "LuaJIT wrote no perf map",
                        "use one that was built with XCFLAGS=-DLUAJIT_USE_PERFTOOLS, or run "
                        "luajit -joff to see the interpreter alone"},
    [RUNTIME_PHP] = {NO_NAMES, "PHP wrote no perf map",
                     "run php with -d opcache.jit_debug=16, and record again; the code of "
                     "regular expressions has no names, and -d pcre.jit=0 does without it"},
    [RUNTIME_RUBY] = {NO_NAMES, "Ruby wrote no perf map",
                      "from Ruby 3.3 on, run ruby with --yjit-perf, and record again"},
    [RUNTIME_ERLANG] = {NO_NAMES, "Erlang wrote no perf map",
                        "run erl with +JPperf true, and record again"},
    [RUNTIME_JULIA] = {NO_NAMES, "Julia wrote no jitdump",
                       "run julia with ENABLE_JITPROFILING=1, and record again"},
    [RUNTIME_MONO] = {NO_NAMES, "Mono wrote no perf map",
                      "run mono with --jitmap, and record again"},
    [RUNTIME_NODE] = {NO_NAMES, "node wrote no perf map",
                      "run node with --perf-basic-prof, or with --perf-prof for lines too, and "
                      "record again"},
    [RUNTIME_DOTNET] = {NO_NAMES, ".NET wrote no perf map",
                        "run the program with DOTNET_PerfMapEnabled=1, and record again"},
    [RUNTIME_JVM] = {NO_NAMES, "the JVM was not asked for its perf map",
                     "use kerntide record --jvm-map, which needs no restart"},
};

static struct module_warning advise_on_jvm(const struct advised_module *subject)
{
    bool has_map = subject->module->flags & MODULE_HAS_SYMBOLS;
    if (!model_property(subject->model, "jvm_map"))
        return has_map ? (struct module_warning){NO_NAMES,
                                                 "the JVM's map has only the code that it held "
                                                 "when the map was written",
                                                 "use kerntide record --jvm-map, which keeps it "
                                                 "current"}
                       : without_map[RUNTIME_JVM];
    return (struct module_warning){
        NO_NAMES,
        has_map ? "the JVM compiled it after it was last asked for its map, or freed it before"
                : "the JVM gave no map, or exited before it could be asked",
        "for the code that it has as it exits, run Java 17 or later with "
        "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"};
}

static const struct module_warning *runtime_advice(const struct model_module *module)
{
    return &without_map[module->runtime < RUNTIME_LIMIT ? module->runtime : RUNTIME_UNKNOWN];
}

// The runtime may well have written a map, on another machine or in a container.
static struct module_warning advise_on_imported(const struct advised_module *subject)
{
    return (struct module_warning){
        NO_NAMES, "perf.data does not hold them, and no perf map was found on this machine",
        arena_format(subject->arena, "give --symbols FILE with a copy, or if there is none, %s",
                     runtime_advice(subject->module)->step)};
}

static struct module_warning advise_on_unfinished_jitdump(const struct advised_module *subject)
{
    if (!subject->has_unnamed_frames)
        return (struct module_warning){0};
    return (struct module_warning){
        NO_NAMES, PROBLEM_JITDUMP_UNFINISHED,
        arena_format(
            subject->arena,
            "once the process has exited by itself, run: kerntide symbolize %s --symbols "
            "jit-PID.dump; for one that runs on or is killed, have the runtime write a perf map",
            subject->trace_path)};
}

struct module_warning advise_on_generated_code(const struct advised_module *subject)
{
    const struct model_module *module = subject->module;
    if (module->problem && text_equal(module->problem, PROBLEM_JITDUMP_UNFINISHED))
        return advise_on_unfinished_jitdump(subject);
    if (module->problem)
        return (struct module_warning){subject->has_unnamed_frames
                                           ? NO_NAMES
                                           : "names of generated code may be out of date in",
                                       module->problem};
    if (!subject->has_unnamed_frames)
        return (struct module_warning){0};
    if (!(module->flags & MODULE_HAS_SYMBOLS) &&
        text_starts_with(model_property(subject->model, "recorder") ?: "", "perf "))
        return advise_on_imported(subject);
    if (module->runtime == RUNTIME_JVM)
        return advise_on_jvm(subject);
    if (!(module->flags & MODULE_HAS_SYMBOLS))
        return *runtime_advice(module);
    return (struct module_warning){
        NO_NAMES, "the runtime's perf map or jitdump did not list it",
        arena_format(subject->arena, "if it does now, run: kerntide symbolize %s --symbols FILE",
                     subject->trace_path)};
}
