#include "cli/classic/xperf_logger.h"

#include <errno.h>
#include <fcntl.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "plan/xperf/logger.h"

// Xperf's own defaults.
#define USUAL_BUFFER_KIB 64
#define USUAL_BUFFER_COUNT 320

// Leaves `*ret` as it is if the flag is not there.
static struct error *read_number(const struct classic_line *line, const char *flag, uint64_t *ret)
{
    const char *text = classic_line_value(line, flag);
    if (!text)
        return NULL;
    struct error *err = parse_count(text, ret);
    if (!err && (!*ret || *ret > MIB))
        err = error_usage("%s is out of range; give from 1 to %d", text, (int)MIB);
    return err ? error_context(err, "%s", flag) : NULL;
}

static struct error *read_buffers(const struct classic_line *line, struct xperf_logger *logger)
{
    uint64_t size_kib = 0, least = 0, most = 0;
    TRY(read_number(line, "-BufferSize", &size_kib));
    TRY(read_number(line, "-MinBuffers", &least));
    TRY(read_number(line, "-MaxBuffers", &most));
    if (size_kib || least || most)
        logger->buffer_space =
            (size_kib ?: USUAL_BUFFER_KIB) * KIB * maximum(least, most ?: USUAL_BUFFER_COUNT);
    logger->in_memory = classic_line_find(line, "-Buffering");
    return NULL;
}

static struct error *read_file_mode(const struct classic_line *line, struct xperf_logger *logger)
{
    uint64_t size_mib = 0;
    TRY(read_number(line, "-MaxFile", &size_mib));
    logger->max_file_size = size_mib * MIB;
    const char *mode = classic_line_value(line, "-FileMode") ?: "Sequential";
    if (!text_is_among(mode, "Sequential Circular"))
        return error_usage("-FileMode %s has no meaning here; give Sequential or Circular", mode);
    logger->is_circular = text_is_among(mode, "Circular");
    return logger->is_circular && !size_mib
               ? error_usage("-FileMode Circular needs a size; add -MaxFile MB")
               : NULL;
}

// The flag's values are SOURCES [EVENTS] [strict].
static struct error *read_counters(const struct classic_line *line, struct xperf_logger *logger,
                                   struct plan *plan)
{
    const struct given_flag *given = classic_line_find(line, "-Pmc");
    plan->strict_counters = classic_line_find(line, "-strict");
    logger->counted = first_value(given);
    for (size_t i = 1; given && i < given->count; i++) {
        if (text_is_among(given->values[i], "strict"))
            plan->strict_counters = true;
        else if (i == 1)
            logger->counted_on = given->values[i];
        else
            return error_usage("-Pmc: '%s' is one word too many; put commas between sources and "
                               "'+' between events, as in TotalCycles,LLCMisses CSWITCH+DPC strict",
                               given->values[i]);
    }
    return NULL;
}

// With @FILE, the names are in that file, and white space separates them too.
static struct error *add_stackwalk(struct classic_line *line, const char *text,
                                   struct xperf_logger *logger)
{
    if (*text != '@') {
        vector_push(&logger->stackwalk, text);
        return NULL;
    }
    AUTO_VECTOR struct buffer contents = {0};
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, text + 1, 0);
    int failure = fd < 0 ? errno : file_read_rest(fd, &contents);
    if (failure)
        return error_system(failure, "-stackwalk: cannot read %s", text + 1);
    if (strlen(buffer_text(&contents)) != contents.count)
        return error_failure("-stackwalk: %s is not plain text; save it as ASCII", text + 1);
    for (char *rest = arena_copy_text(&line->arena, buffer_text(&contents)); rest;)
        vector_push(&logger->stackwalk, strsep(&rest, " \t\r\n"));
    return NULL;
}

struct error *translate_xperf_logger(struct classic_line *line, struct record_options *record)
{
    CLEANUP(xperf_logger_deinit) struct xperf_logger logger = {0};
    vector_for_each (given, &line->flags) {
        const char *name = given->flag->name, *value = first_value(given);
        if (text_equal(name, "-on"))
            vector_push(&logger.on, value);
        else if (text_equal(name, "-PmcProfile"))
            vector_push(&logger.sampled, value);
        else if (text_equal(name, "-stackwalk"))
            TRY(add_stackwalk(line, value, &logger));
    }
    logger.has_own_name = classic_line_value(line, "-start");
    TRY(read_counters(line, &logger, &record->plan));
    TRY(read_buffers(line, &logger));
    TRY(read_file_mode(line, &logger));
    const char *path = classic_line_value(line, "-f");
    if (path)
        TRY(option_trace_path(path, &record->path));

    uint64_t circular_size;
    TRY(plan_add_xperf_logger(&record->plan, &logger, &circular_size));
    record->circular_size = record->circular_size ?: circular_size;
    return NULL;
}
