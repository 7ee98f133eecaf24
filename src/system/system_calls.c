#include "system/system_calls.h"

#include <event-parse.h>
#include <limits.h>
#include <seccomp.h>
#include <stdio.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"

#define CALL_NUMBER_LIMIT 1024
// From here on, a call has the same number on every architecture.
#define FIRST_COMMON_NUMBER 424
#define UNNAMED_PREFIX "syscall_"

char *system_call_name(long number, bool foreign)
{
    // libseccomp gives negative numbers of its own to calls that an architecture lacks.
    if (number < 0 || number > INT_MAX)
        return NULL;
    uint32_t architecture = seccomp_arch_native();
    if (foreign)
        architecture = architecture == SCMP_ARCH_AARCH64 ? SCMP_ARCH_ARM : SCMP_ARCH_X86;
    return seccomp_syscall_resolve_num_arch(architecture, (int)number);
}

int system_call_number(const char *name)
{
    return seccomp_syscall_resolve_name(name);
}

// Searches by number, since libseccomp resolves the name of an x86 socket call to no real one.
struct error *system_call_find(const char *name, struct system_call_id *ret)
{
    *ret = (struct system_call_id){.numbers = {-1, -1}};
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    for (int foreign = 0; foreign <= 1; foreign++) {
        for (int number = 0; number < CALL_NUMBER_LIMIT; number++) {
            AUTO_FREE char *known = system_call_name(number, foreign);
            AUTO_FREE char *numbered = text_format(UNNAMED_PREFIX "%d", number);
            if (known && !foreign)
                vector_push(&names, arena_copy_text(&arena, known));
            if (known ? strcasecmp(name, known) != 0
                      : number < FIRST_COMMON_NUMBER || strcasecmp(name, numbered) != 0)
                continue;
            ret->numbers[foreign] = number;
            snprintf(ret->name, sizeof(ret->name), "%s", known ?: numbered);
        }
    }
    if (*ret->name)
        return NULL;
    AUTO_FREE char *near = *name ? suggest_names(name, &names) : NULL;
    struct error *err = error_usage("'%s' is no system call", name);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "give names such as read,futex, or " UNNAMED_PREFIX
                                    "NUMBER for a call that is newer than libseccomp");
}

static const struct tep_event *find_entry_named(struct tracepoints *tracepoints, const char *name)
{
    AUTO_FREE char *own = text_format("sys_enter_%s", name);
    return tracepoints_find(tracepoints, "syscalls", own);
}

static const struct tep_event *find_entry(struct tracepoints *tracepoints, const char *name)
{
    // The kernel's own names, where they differ from those that programs use.
    static const char *const aliases[][2] = {
        {"stat", "newstat"},           {"fstat", "newfstat"},
        {"lstat", "newlstat"},         {"uname", "newuname"},
        {"sendfile", "sendfile64"},    {"umount2", "umount"},
        {"fadvise64", "fadvise64_64"}, {"personality", "arm64_personality"},
    };
    const struct tep_event *entry = find_entry_named(tracepoints, name);
    for (size_t i = 0; !entry && i < ARRAY_COUNT(aliases); i++)
        if (text_equal(name, aliases[i][0]))
            entry = find_entry_named(tracepoints, aliases[i][1]);
    return entry;
}

// A format gives every argument as an unsigned long, but names its type. The bits of a register
// that lie beyond that type are whatever the caller left there.
static void apply_type(struct tracepoint_column *column, const char *type)
{
    type += text_starts_with(type, "const ") ? strlen("const ") : 0;
    bool is_pointer = strchr(type, '*') || text_starts_with(type, "cap_user_");
    // The kernel declares many descriptors as unsigned, to refuse -1 with the same test as the
    // rest.
    bool is_descriptor =
        !is_pointer && text_ends_with(column->name, "fd") && !text_equal(column->name, "max_fd");
    bool is_int =
        is_descriptor ||
        text_is_among(type, "int pid_t clockid_t timer_t mqd_t key_t key_serial_t rwf_t __s32");
    bool is_unsigned_int = text_equal(type, "unsigned int") || text_starts_with(type, "enum ") ||
                           text_is_among(type, "unsigned u32 __u32 uid_t gid_t qid_t");
    column->field.size = is_pointer                    ? sizeof(uint64_t)
                         : is_int || is_unsigned_int   ? sizeof(uint32_t)
                         : text_equal(type, "umode_t") ? sizeof(uint16_t)
                                                       : sizeof(uint64_t);
    if (is_pointer || column->shape == SHAPE_HEX)
        column->shape = SHAPE_HEX;
    else
        column->shape =
            is_int || text_is_among(type, "long off_t loff_t") ? SHAPE_SIGNED : SHAPE_UNSIGNED;
    column->field.is_signed = column->shape == SHAPE_SIGNED;
}

void system_call_list_arguments(struct tracepoints *tracepoints, const char *name, bool foreign,
                                struct tracepoint_columns *ret)
{
    static const char *const numbered[MAX_CALL_ARGUMENTS] = {"arg0", "arg1", "arg2",
                                                             "arg3", "arg4", "arg5"};
    const struct tep_event *entry = foreign ? NULL : find_entry(tracepoints, name);
    if (!entry) {
        for (unsigned i = 0; i < MAX_CALL_ARGUMENTS; i++)
            vector_push(ret, {numbered[i],
                              {i * sizeof(uint64_t), foreign ? sizeof(uint32_t) : sizeof(uint64_t)},
                              SHAPE_HEX});
        return;
    }
    AUTO_VECTOR struct tracepoint_columns columns = {0};
    tracepoint_list_columns(entry, false, &columns);
    unsigned count = 0;
    vector_for_each (column, &columns) {
        // Skips the call's number, and copies of what its arguments point to.
        if (text_ends_with(column->name, "syscall_nr") || column->field.elsewhere ||
            count == MAX_CALL_ARGUMENTS)
            continue;
        column->field.offset = count++ * sizeof(uint64_t);
        apply_type(column, tep_find_field((struct tep_event *)entry, column->name)->type);
        vector_push(ret, *column);
    }
}
