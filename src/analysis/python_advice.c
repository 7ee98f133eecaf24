#include "analysis/python_advice.h"

#include "base/text.h"

#define NO_FRAMES "no Python frames for"
#define PYTHON_FLAGS (MODULE_PYTHON_READ | MODULE_PYTHON_UNKNOWN | MODULE_PYTHON_WITHOUT_BPF)

// For a trace that was imported, or is from before the recorder knew of Python.
static bool has_interpreter_name(const struct model_module *module)
{
    const char *name = path_base_name(module->path);
    name += text_starts_with(name, "lib") ? strlen("lib") : 0;
    return module->kind == MODULE_BINARY && text_starts_with(name, "python3.");
}

bool is_python_interpreter(const struct model_module *module)
{
    return module->flags & PYTHON_FLAGS || has_interpreter_name(module);
}

static bool has_perf_map_names(const struct model *model)
{
    vector_for_each (function, &model->functions)
        if (text_starts_with(function->name, "py::"))
            return true;
    return false;
}

// A program that is named as Python may only start the interpreter, which is in a library.
static bool recorder_met_python(const struct model *model)
{
    vector_for_each (module, &model->modules)
        if (module->flags & PYTHON_FLAGS)
            return true;
    return false;
}

struct module_warning advise_on_python(const struct advised_module *subject)
{
    const struct model_module *module = subject->module;
    if (!is_python_interpreter(module) || module->flags & MODULE_PYTHON_READ ||
        has_perf_map_names(subject->model))
        return (struct module_warning){0};
    if (module->flags & MODULE_PYTHON_UNKNOWN)
        return (struct module_warning){
            NO_FRAMES,
            "they can be read only from CPython 3.11 to 3.13, in a 64-bit build that is neither "
            "free-threaded nor for debugging",
            "use one of those, or from Python 3.12 on, run python -X perf"};
    if (module->flags & MODULE_PYTHON_WITHOUT_BPF)
        return (struct module_warning){NO_FRAMES,
                                       "they are read with BPF, which this recording could not use",
                                       "record with sudo (kerntide doctor says what else BPF "
                                       "needs), or from Python 3.12 on, run python -X perf"};
    if (recorder_met_python(subject->model))
        return (struct module_warning){0};
    return (struct module_warning){
        NO_FRAMES, "whatever recorded this did not read them",
        "for CPython 3.11 to 3.13, record again with sudo kerntide record"};
}
