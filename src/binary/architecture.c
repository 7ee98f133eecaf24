#include "binary/architecture.h"

#include "base/numbers.h"
#include "base/text.h"
#include "binary/aarch64/aarch64.h"
#include "binary/x86_64/x86_64.h"

static const struct architecture *const architectures[] = {
    &x86_64_architecture, &aarch64_architecture, &i386_architecture};

const struct architecture *architecture_for_machine(unsigned elf_machine)
{
    for (size_t i = 0; i < ARRAY_COUNT(architectures); i++)
        if (architectures[i]->elf_machine == elf_machine)
            return architectures[i];
    return NULL;
}

const struct architecture *architecture_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_COUNT(architectures); i++)
        if (text_equal(architectures[i]->name, name))
            return architectures[i];
    return NULL;
}

const struct architecture *architecture_native(void)
{
#if defined(__x86_64__)
    return &x86_64_architecture;
#elif defined(__aarch64__)
    return &aarch64_architecture;
#else
    return NULL;
#endif
}
