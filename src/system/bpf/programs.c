#include "system/bpf/programs.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/file.h"
#include "os/library.h"
#include "system/bpf/bpf.h"
#include "system/bpf/kernel_types.h"
#include "system/machine.h"

#if LIBBPF_MAJOR_VERSION >= 1
#define LIBRARY_NAME "libbpf.so.1"
#else
#define LIBRARY_NAME "libbpf.so.0"
#endif
#if LIBBPF_MAJOR_VERSION == 0 && LIBBPF_MINOR_VERSION < 7
#define NEXT(kind, object) LIBRARY_CALL(library, bpf_##kind##__next)(kind, object)
#else
#define NEXT(kind, object) LIBRARY_CALL(library, bpf_object__next_##kind)(object, kind)
#endif
#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

struct bpf_programs {
    void *library;
    const char *name;
    struct bytes object_file;
    struct bpf_object *object;
};

static struct error *load_library(void **ret)
{
    *ret = dlopen(LIBRARY_NAME, RTLD_NOW);
    return *ret ? NULL
                : error_failure("BPF programs need their library: %s; install libbpf1", dlerror());
}

struct error *bpf_programs_check_support(void)
{
    TRY(bpf_check_access());
    if (access(KERNEL_TYPES, R_OK) < 0)
        return error_advice(error_system(errno, "cannot read " KERNEL_TYPES),
                            "use a kernel that is built with CONFIG_DEBUG_INFO_BTF");
    void *library;
    return load_library(&library);
}

struct error *bpf_check_stack_copies(void)
{
    // Before 6.4, reading a user stack from an interrupt takes a lock that the interrupted code may
    // hold, and hangs the machine. Two stable series have the fix.
    unsigned version = machine_kernel_version();
    if (version < KERNEL_VERSION(6, 1, 37) ||
        (version >= KERNEL_VERSION(6, 2, 0) && version < KERNEL_VERSION(6, 3, 11)))
        return error_failure("this kernel cannot safely copy stacks in BPF; use Linux 6.4 or "
                             "later, or 6.1 from 6.1.37");
    return bpf_programs_check_support();
}

static void set_loading(const struct bpf_programs *programs, const char *const *names,
                        bool is_loaded)
{
    for (; *names; names++) {
        struct bpf_program *program = LIBRARY_CALL(
            programs->library, bpf_object__find_program_by_name)(programs->object, *names);
        if (program)
            LIBRARY_CALL(programs->library, bpf_program__set_autoload)(program, is_loaded);
    }
}

// Leaves out every program, and takes the maps of `first`.
static int continue_from(const struct bpf_programs *programs, const struct bpf_programs *first)
{
    void *library = programs->library;
    for (struct bpf_program *program = NULL; (program = NEXT(program, programs->object));)
        LIBRARY_CALL(library, bpf_program__set_autoload)(program, false);
    int failure = 0;
    for (struct bpf_map *map = NULL; !failure && (map = NEXT(map, programs->object));)
        failure = LIBRARY_CALL(library, bpf_map__reuse_fd)(
            map, bpf_programs_map(first, LIBRARY_CALL(library, bpf_map__name)(map)));
    return failure;
}

// `names` are the programs to leave out or, if `first` is set, the programs to load.
static struct error *create(struct bpf_programs programs, const struct bpf_programs *first,
                            const char *const *names, struct bpf_programs **ret)
{
    void *library = programs.library;
    AUTO_CLOSE int types_fd = kernel_types_open(library, programs.name, programs.object_file);
    struct short_text types_path = descriptor_path(types_fd);
    DECLARE_LIBBPF_OPTS(bpf_object_open_opts, options,
                        .btf_custom_path = types_fd < 0 ? NULL : types_path.text);
    programs.object = LIBRARY_CALL(library, bpf_object__open_mem)(
        programs.object_file.data, programs.object_file.size, &options);
    int failure = (int)LIBRARY_CALL(library, libbpf_get_error)(programs.object);
    if (!failure && first)
        failure = continue_from(&programs, first);
    if (!failure)
        set_loading(&programs, names, first);
    failure = failure ?: LIBRARY_CALL(library, bpf_object__load)(programs.object);
    if (failure) {
        LIBRARY_CALL(library, bpf_object__close)(programs.object);
        return error_advice(error_system(-failure, "the kernel refused a BPF program"),
                            failure == -EPERM
                                ? "run with sudo; in Docker, add --cap-add BPF --cap-add PERFMON"
                                : "report this, with the output of kerntide doctor");
    }
    *ret = allocate(1, sizeof(**ret));
    **ret = programs;
    return NULL;
}

struct error *bpf_programs_create(const char *name, struct bytes object_file,
                                  const char *const *unused, struct bpf_programs **ret)
{
    TRY(bpf_programs_check_support());
    void *library;
    TRY(load_library(&library));
    LIBRARY_CALL(library, libbpf_set_print)(NULL);
    return create((struct bpf_programs){library, name, object_file}, NULL, unused, ret);
}

struct error *bpf_programs_create_more(const struct bpf_programs *first, const char *const *wanted,
                                       struct bpf_programs **ret)
{
    return create(*first, first, wanted, ret);
}

void bpf_programs_destroy(struct bpf_programs *programs)
{
    LIBRARY_CALL(programs->library, bpf_object__close)(programs->object);
    free(programs);
}

int bpf_programs_find(const struct bpf_programs *programs, const char *name)
{
    struct bpf_program *program =
        LIBRARY_CALL(programs->library, bpf_object__find_program_by_name)(programs->object, name);
    return LIBRARY_CALL(programs->library, bpf_program__fd)(program);
}

int bpf_programs_map(const struct bpf_programs *programs, const char *name)
{
    return LIBRARY_CALL(programs->library, bpf_object__find_map_fd_by_name)(programs->object, name);
}

struct error *bpf_programs_share(const struct bpf_programs *programs, const char *name, size_t size,
                                 void **ret)
{
    void *value =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_programs_map(programs, name), 0);
    TRY(bpf_check_result(value == MAP_FAILED ? -1 : 0));
    *ret = value;
    return NULL;
}

struct error *bpf_programs_run(const struct bpf_programs *programs, const char *name)
{
    return bpf_check_result(
        BPF(BPF_PROG_TEST_RUN, test, .test.prog_fd = (uint32_t)bpf_programs_find(programs, name)));
}

int bpf_programs_attach_raw(const struct bpf_programs *programs, const char *name,
                            const char *event)
{
    return BPF(BPF_RAW_TRACEPOINT_OPEN, raw_tracepoint.prog_fd,
               .raw_tracepoint = {(uintptr_t)event, (uint32_t)bpf_programs_find(programs, name)});
}

int bpf_programs_copy_for(const struct bpf_programs *programs, const char *name, bool at_exit,
                          uint32_t btf_id)
{
    void *library = programs->library;
    // libbpf 0.5 lacks these functions.
    const void *(*instructions)(const struct bpf_program *) = dlsym(library, "bpf_program__insns");
    size_t (*count)(const struct bpf_program *) = dlsym(library, "bpf_program__insn_cnt");
    const struct bpf_program *program =
        LIBRARY_CALL(library, bpf_object__find_program_by_name)(programs->object, name);
    errno = EOPNOTSUPP;
    return instructions && count
               ? BPF(BPF_PROG_LOAD, attach_btf_id, .prog_type = BPF_PROG_TYPE_TRACING,
                     .insn_cnt = (uint32_t)count(program),
                     .insns = (uintptr_t)instructions(program),
                     .license = (uintptr_t) "Dual MIT/GPL",
                     .expected_attach_type = at_exit ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY,
                     .attach_btf_id = btf_id)
               : -1;
}

void *bpf_programs_library(const struct bpf_programs *programs)
{
    return programs->library;
}
