// Finds the binaries and kernel symbols of a perf.data file's modules on this machine. A file that
// merely has the same name counts only if the user points to it: the recording may be from another
// machine, or the program may have been rebuilt since.
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "binary/elf_binary.h"
#include "import/perf/importer.h"
#include "os/clock.h"
#include "os/file.h"

static bool is_ours(const char *recorded, const char *ours)
{
    return recorded && text_equal(recorded, ours);
}

// perf records no build IDs into a pipe or with -z, but it does record which inode was mapped. That
// is as good if the inode has been neither reused nor written to since.
static struct elf_file *open_by_inode(const struct importer *importer,
                                      const struct imported_module *module)
{
    CLEANUP(elf_file_destroyp)
    struct elf_file *file = module->inode ? elf_file_open(AT_FDCWD, module->row.path) : NULL;
    const char *host = importer->file.description.host;
    if (!file || file->opened_as.st_ino != module->inode ||
        (host && !is_ours(host, importer->request->kernel->host)) ||
        timespec_ns(file->opened_as.st_mtim) > importer->recorded_by_unix_ns)
        return NULL;
    long generation = 0;
    if (module->inode_generation && ioctl(file->fd, FS_IOC_GETVERSION, &generation) == 0 &&
        (uint32_t)generation != (uint32_t)module->inode_generation)
        return NULL;
    return take_pointer(file);
}

static struct binary *find_vdso(const struct importer *importer,
                                const struct imported_module *module)
{
    CLEANUP(binary_destroyp)
    struct binary *vdso = binary_open_vdso(module->first_mapped_at, importer->request->search);
    bool same = vdso && (module->row.build_id.size ? binary_has_build_id(vdso, module->row.build_id)
                                                   : is_ours(importer->file.description.kernel,
                                                             importer->request->kernel->release));
    return same ? take_pointer(vdso) : NULL;
}

void import_find_binary(struct importer *importer, struct imported_module *module)
{
    struct trace_module *row = &module->row;
    struct symbol_search *search = importer->request->search;
    CLEANUP(binary_destroyp) struct binary *binary = NULL;
    bool is_unchecked = false;
    if (text_equal(row->path, "[vdso]")) {
        binary = find_vdso(importer, module) ?: binary_find(row->path, row->build_id, search);
    } else if (row->build_id.size) {
        binary = binary_find(row->path, row->build_id, search);
    } else {
        struct elf_file *file = open_by_inode(importer, module);
        binary = file ? binary_create(file, row->path, -1, search)
                      : binary_find_unchecked(row->path, search);
        is_unchecked = !file;
    }
    if (binary && binary_header(binary)->has_code) {
        row->flags |= is_unchecked ? MODULE_UNCHECKED : 0;
        row->build_id = binary_header(binary)->build_id;
        module->code.rules.binary = take_pointer(binary);
        return;
    }
    row->flags |= MODULE_UNREADABLE;
    row->problem = row->build_id.size ? "no file here has the build ID that perf recorded"
                                      : "perf recorded no build ID to recognise a file by, which "
                                        "perf record --buildid-mmap does";
}

// `name` is NULL for the kernel itself, and `base` is 0 if addresses are hidden.
static void use_kernel_part(struct imported_module *module, const struct kallsyms *kallsyms,
                            const char *name, process_address base)
{
    vector_for_each (part, &kallsyms->parts) {
        if (!base || (name ? !is_ours(part->name, name) : part->name != NULL))
            continue;
        module->kernel_symbols = (struct based_symbols){&part->functions, base};
        module->row.flags |= MODULE_HAS_SYMBOLS;
        module->row.problem = NULL;
    }
}

// perf caches the symbols of each kernel that it has recorded, and `perf archive` ships them. They
// may be from another boot, which shifts the kernel as a whole but each module separately.
static void find_cached_kernel(struct importer *importer, struct imported_module *module)
{
    struct kallsyms *cached = &importer->cached_kallsyms;
    struct bytes id = module->row.build_id;
    AUTO_FREE char *path = text_format("%s/.debug/" PERF_KERNEL_PATH "/%s/kallsyms",
                                       getenv("HOME") ?: "", format_hex(id.data, id.size).text);
    AUTO_CLOSE int fd = id.size && !cached->text.count ? file_open_regular(AT_FDCWD, path, 0) : -1;
    AUTO_VECTOR struct buffer text = {0};
    if (fd < 0 || file_read_rest(fd, &text))
        return;
    kallsyms_deinit(cached);
    kallsyms_init(cached, text);
    text = (struct buffer){0};
    use_kernel_part(module, cached, NULL, cached->text_start);
}

void import_find_kernel_names(struct importer *importer, struct imported_module *module)
{
    struct running_kernel *kernel = importer->request->kernel;
    const struct perf_description *description = &importer->file.description;
    struct trace_module *row = &module->row;
    bool is_core = text_equal(row->path, "[kernel]");
    AUTO_FREE char *name =
        is_core ? NULL : text_format("%.*s", (int)strlen(row->path) - 2, row->path + 1);
    // Without a build ID, the same release on the same host counts as the same kernel. A module
    // does not, since modules get rebuilt.
    process_address base = 0;
    bool matches = row->build_id.size ? kernel->matches(name, row->build_id, &base)
                                      : is_core && is_ours(description->kernel, kernel->release) &&
                                            is_ours(description->host, kernel->host);
    row->problem = matches
                       ? "the running kernel hides its addresses from this user, but not from sudo"
                       : "the running kernel is not the one that perf recorded";
    if (matches) {
        if (!kernel->symbols_loaded)
            kallsyms_read(&kernel->symbols);
        kernel->symbols_loaded = true;
        use_kernel_part(module, &kernel->symbols, name,
                        is_core ? kernel->symbols.text_start : base);
    }
    if (is_core && row->problem)
        find_cached_kernel(importer, module);
}
