#include "capture/functions/kernel_prototypes.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/text.h"
#include "os/library.h"

#define FOLDER "/sys/kernel/btf/"
#define KIND_ENUM64 19
#define CALL(function) LIBRARY_CALL(prototypes->library, function)

void kernel_prototypes_deinit(struct kernel_prototypes *prototypes)
{
    if (prototypes->kernel)
        CALL(btf__free)(prototypes->kernel);
}

static struct btf *checked(const struct kernel_prototypes *prototypes, struct btf *btf)
{
    return CALL(libbpf_get_error)(btf) ? NULL : btf;
}

const struct btf *kernel_prototypes_btf(struct kernel_prototypes *prototypes)
{
    if (!prototypes->kernel)
        prototypes->kernel = checked(prototypes, CALL(btf__parse_raw)(FOLDER "vmlinux"));
    return prototypes->kernel;
}

static struct declared_value classify(const struct kernel_prototypes *prototypes,
                                      const struct btf *btf, uint32_t id)
{
    int resolved = CALL(btf__resolve_type)(btf, id);
    if (resolved <= 0)
        return (struct declared_value){""};
    const struct btf_type *type = CALL(btf__type_by_id)(btf, (uint32_t)resolved);
    if (btf_is_ptr(type))
        return (struct declared_value){"", DECLARED_SCALAR, PROBED_ADDRESS, sizeof(void *)};
    bool is_enum = btf_is_enum(type) || btf_kind(type) == KIND_ENUM64;
    if ((!is_enum && !btf_is_int(type)) || type->size > sizeof(uint64_t))
        return (struct declared_value){"", DECLARED_OTHER};
    unsigned encoding = is_enum ? BTF_INT_SIGNED : btf_int_encoding(type);
    return (struct declared_value){"", DECLARED_SCALAR,
                                   encoding & BTF_INT_BOOL     ? PROBED_BOOLEAN
                                   : encoding & BTF_INT_SIGNED ? PROBED_SIGNED
                                                               : PROBED_UNSIGNED,
                                   type->size};
}

static uint32_t find_in(const struct kernel_prototypes *prototypes, const struct btf *btf,
                        const char *symbol, struct arena *arena, struct declared_values *ret)
{
    int id = btf ? CALL(btf__find_by_name_kind)(btf, symbol, BTF_KIND_FUNC) : 0;
    if (id <= 0)
        return 0;
    const struct btf_type *prototype =
        CALL(btf__type_by_id)(btf, CALL(btf__type_by_id)(btf, (uint32_t)id)->type);
    vector_push(ret, classify(prototypes, btf, prototype->type));
    for (unsigned i = 0; i < btf_vlen(prototype); i++) {
        const struct btf_param *parameter = &btf_params(prototype)[i];
        vector_push(ret, classify(prototypes, btf, parameter->type));
        vector_last(ret)->name =
            arena_copy_text(arena, CALL(btf__name_by_offset)(btf, parameter->name_off));
    }
    return (uint32_t)id;
}

uint32_t kernel_prototypes_find(struct kernel_prototypes *prototypes, const char *module,
                                const char *symbol, struct arena *arena,
                                struct declared_values *ret)
{
    if (!kernel_prototypes_btf(prototypes) || !module)
        return find_in(prototypes, prototypes->kernel, symbol, arena, ret);
    AUTO_FREE char *path = text_format(FOLDER "%s", module);
    struct btf *own = checked(prototypes, CALL(btf__parse_raw_split)(path, prototypes->kernel));
    uint32_t id = find_in(prototypes, own, symbol, arena, ret);
    CALL(btf__free)(own);
    return id;
}
