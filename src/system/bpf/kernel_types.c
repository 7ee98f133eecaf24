#include "system/bpf/kernel_types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/text.h"
#include "os/disk_cache.h"
#include "os/file.h"
#include "os/library.h"

#if LIBBPF_MAJOR_VERSION == 0 && LIBBPF_MINOR_VERSION < 6
#define btf__raw_data btf__get_raw_data
#endif
#define CALL(function) LIBRARY_CALL(types->library, function)

// `own` starts as a copy of the object's types, and is changed in place to match the kernel's.
struct types {
    void *library;
    struct btf *own, *kernel;
};

struct found_member {
    uint32_t type, bit_offset; // `type` is 0 if there is no such member.
};

// Resolves typedefs and qualifiers. Returns NULL unless the type is a struct or a union.
static struct btf_type *composite(const struct types *types, const struct btf *btf, uint32_t id)
{
    int resolved = CALL(btf__resolve_type)(btf, id);
    const struct btf_type *type =
        resolved > 0 ? CALL(btf__type_by_id)(btf, (uint32_t)resolved) : NULL;
    return type && btf_is_composite(type) ? (struct btf_type *)type : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): into anonymous members, which nest a few deep.
static struct found_member find_member(const struct types *types, uint32_t id, const char *name)
{
    const struct btf_type *type = composite(types, types->kernel, id);
    for (uint32_t i = 0; type && i < btf_vlen(type); i++) {
        const struct btf_member *member = &btf_members(type)[i];
        struct found_member found = {member->type};
        if (!member->name_off)
            found = find_member(types, member->type, name);
        else if (!text_equal(CALL(btf__name_by_offset)(types->kernel, member->name_off), name))
            continue;
        if (found.type)
            return (struct found_member){found.type,
                                         found.bit_offset + btf_member_bit_offset(type, i)};
    }
    return (struct found_member){0};
}

// A member that the kernel lacks loses its name.
// NOLINTNEXTLINE(misc-no-recursion): into members whose types have no name.
static void match_members(const struct types *types, struct btf_type *own, uint32_t kernel_id)
{
    for (uint32_t i = 0; i < btf_vlen(own); i++) {
        struct btf_member *member = &btf_members(own)[i];
        struct found_member found =
            find_member(types, kernel_id, CALL(btf__name_by_offset)(types->own, member->name_off));
        member->offset = found.bit_offset;
        member->name_off = found.type ? member->name_off : 0;
        struct btf_type *inner = composite(types, types->own, member->type);
        if (inner && !inner->name_off)
            match_members(types, inner, found.type);
    }
}

static void match_structs(const struct types *types)
{
    const struct btf_type *type;
    for (uint32_t id = 1; (type = CALL(btf__type_by_id)(types->own, id)); id++) {
        if (!btf_is_struct(type) || !type->name_off)
            continue;
        struct btf_type *own = (struct btf_type *)type;
        int found = CALL(btf__find_by_name_kind)(
            types->kernel, CALL(btf__name_by_offset)(types->own, own->name_off), BTF_KIND_STRUCT);
        if (found <= 0) {
            own->name_off = 0;
            continue;
        }
        own->size = CALL(btf__type_by_id)(types->kernel, (uint32_t)found)->size;
        match_members(types, own, (uint32_t)found);
    }
}

static bool make_types(struct types *types, struct bytes object_file, struct buffer *ret)
{
    struct bpf_object *object =
        CALL(bpf_object__open_mem)(object_file.data, object_file.size, NULL);
    if (CALL(libbpf_get_error)(object))
        return false;
    uint32_t size;
    const void *data = CALL(btf__raw_data)(CALL(bpf_object__btf)(object), &size);
    types->own = CALL(btf__new)(data, size);
    CALL(bpf_object__close)(object);
    types->kernel = CALL(btf__load_vmlinux_btf)();
    bool is_read = !CALL(libbpf_get_error)(types->own) && !CALL(libbpf_get_error)(types->kernel);
    if (is_read) {
        match_structs(types);
        data = CALL(btf__raw_data)(types->own, &size);
        buffer_append(ret, data, size);
    }
    CALL(btf__free)(types->own);
    CALL(btf__free)(types->kernel);
    return is_read;
}

int kernel_types_open(void *library, const char *name, struct bytes object_file)
{
    AUTO_VECTOR struct buffer key = {0}, made = {0};
    CLEANUP(disk_cache_entry_deinit) struct disk_cache_entry entry = {0};
    if (!disk_cache_key_add_boot(&key))
        return -1;
    AUTO_FREE char *entry_name = text_format("types-%s", name);
    if (!disk_cache_find(entry_name, buffer_bytes(&key), &entry)) {
        if (!make_types(&(struct types){library}, object_file, &made))
            return -1;
        entry.contents = buffer_bytes(&made);
        disk_cache_store(entry_name, buffer_bytes(&key), entry.contents);
    }
    return file_from_memory("kernel types", entry.contents);
}
