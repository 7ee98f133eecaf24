#include "capture/python/loader.h"

#include <fcntl.h>
#include <linux/binfmts.h>

#include "base/text.h"
#include "capture/copier/copier.h"
#include "os/file.h"
#include "system/bpf/bpf.h"
#include "system/bpf/programs.h"

// Each of PYTHON_PROGRAMS is tail-called from one of the copier's programs, through a map.
static const struct {
    const char *caller, *map;
} tail_calls[] = {
    {"copy_at_sample", "python_sample"},
    {"copy_before_record", "python_before"},
    {"copy_after_record", "python_after"},
    {"copy_after_probe", "python_probe"},
};

static struct error *load(const struct bpf_programs *copier)
{
    const char *programs[] = {PYTHON_PROGRAMS, NULL};
    for (size_t i = 0; i < ARRAY_COUNT(tail_calls); i++)
        if (bpf_programs_find(copier, tail_calls[i].caller) < 0)
            programs[i] = "";
    // The maps keep the programs.
    CLEANUP(bpf_programs_destroyp) struct bpf_programs *loaded = NULL;
    TRY(bpf_programs_create_more(copier, programs, &loaded));
    for (size_t i = 0; i < ARRAY_COUNT(tail_calls); i++)
        if (*programs[i])
            TRY(bpf_check_result(
                BPF(BPF_MAP_UPDATE_ELEM, value,
                    .map_fd = (uint32_t)bpf_programs_map(copier, tail_calls[i].map),
                    .key = (uintptr_t) & (int){0},
                    .value = (uintptr_t) & (int){bpf_programs_find(loaded, programs[i])})));
    return NULL;
}

// False if the frames cannot be read.
static bool start_reading(struct stream_set *streams)
{
    if (!streams->copier || streams->lacks_copier)
        return false;
    if (!streams->has_seen_python) {
        struct error *err = load(copier_programs(streams->copier));
        streams->has_seen_python = true;
        streams->reads_python = !err;
        send_refusal(streams->sender, err, "Python programs have only their native frames");
    }
    return streams->reads_python;
}

// Returns the flag for the interpreter's module.
static unsigned handle_known_version(struct stream_set *streams)
{
    // If no source has asked for the copier, the cause is not a lack of BPF.
    bool was_asked_for = streams->copier || streams->lacks_copier;
    if (was_asked_for && !start_reading(streams))
        return MODULE_PYTHON_WITHOUT_BPF;
    const char *source = take_pointer(streams->source_without_copier);
    if (source)
        send_note(streams->sender,
                  "samples of %s have no Python frames, as perf copies their stacks; give a "
                  "tracepoint to --stacks instead of -e, and sample page faults without -a",
                  source);
    return MODULE_PYTHON_READ;
}

void python_inspect_file(struct stream_set *streams, struct mapped_file *file)
{
    if (file->was_inspected)
        return;
    if (file->code.rules.binary)
        file->python = python_interpreter_find(file->code.rules.binary, file->path);
    file->was_inspected = true;
    if (file->python.is_present)
        file->python_flag =
            file->python.minor_version ? handle_known_version(streams) : MODULE_PYTHON_UNKNOWN;
}

static bool mentions_python(const char *line)
{
    AUTO_FREE char *copy = text_copy(line);
    for (char *rest = copy, *word; (word = strsep(&rest, " \t\n;&|("));)
        if (is_named_as_python(word) || text_ends_with(word, ".py"))
            return true;
    return false;
}

static bool is_python_script(const char *name)
{
    char start[BINPRM_BUF_SIZE] = {0};
    AUTO_FREE char *path = file_find_program(name);
    AUTO_CLOSE int fd = path ? file_open_regular(AT_FDCWD, path, 0) : -1;
    return fd >= 0 && read(fd, start, sizeof(start) - 1) > 0 && text_starts_with(start, "#!") &&
           mentions_python(start);
}

void python_expect_command(struct stream_set *streams)
{
    char **command = streams->registry->scope->plan->command;
    if (!command || !*command || !streams->copier)
        return;
    bool is_likely = is_python_script(*command);
    for (; *command && !is_likely; command++)
        is_likely = mentions_python(*command);
    if (is_likely)
        start_reading(streams);
}
