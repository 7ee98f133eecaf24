#include "binary/pe/decoration.h"

#include <elf.h>
#include <string.h>

static const char *undecorate(struct arena *arena, const char *name, bool is_x86,
                              bool has_underscore)
{
    const char *at = strrchr(name, '@');
    if (*name == '?' || !at || at <= name + 1 || !at[1] || at[1 + strspn(at + 1, "0123456789")])
        return arena_copy_text(arena, name + (has_underscore && *name == '_' && name[1]));
    if (at[-1] == '@')
        at--;
    else
        name += is_x86 && (*name == '_' || *name == '@');
    return arena_format(arena, "%.*s", (int)(at - name), name);
}

const char *undecorate_symbol(struct arena *arena, const char *name, unsigned elf_machine)
{
    return undecorate(arena, name, elf_machine == EM_386, elf_machine == EM_386);
}

const char *undecorate_export(struct arena *arena, const char *name, unsigned elf_machine)
{
    return undecorate(arena, name, elf_machine == EM_386, false);
}
