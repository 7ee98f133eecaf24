#include "binary/demangle/language_marks.h"

#include <xxhash.h>

#include "base/numbers.h"
#include "base/text.h"

#define CLASS_PREFIX "__objc_class_name_"

// For each language, a symbol that every program defines or calls, and then one that its libraries
// do.
static const char *const runtime_names[][2] = {
    [LANGUAGE_ADA] = {"__gnat_"},
    [LANGUAGE_GCCGO] = {"__go_init_main", "..types"},
    [LANGUAGE_HASKELL] = {"hs_main", "stg_upd_frame_info"},
    [LANGUAGE_NIM] = {"NimMain"},
    [LANGUAGE_OBJECTIVE_C] = {CLASS_PREFIX},
    [LANGUAGE_OCAML] = {"caml_call_gc", "caml_plugin_header"},
};

void language_marks_add(struct language_marks *marks, struct bytes names)
{
    vector_push(&marks->string_tables, names);
    marks->searched = 0;
}

void language_marks_deinit(struct language_marks *marks)
{
    vector_deinit(&marks->string_tables);
    id_map_deinit(&marks->units);
    *marks = (struct language_marks){0};
}

// GNAT names a unit in its source file, its elaboration flag, the checksums of its specification
// and body, and its main procedure. Empty for any other name.
static struct bytes ada_unit_in(const char *name)
{
    size_t size = strlen(name);
    if (text_starts_with(name, "_ada_")) {
        name += strlen("_ada_");
        size -= strlen("_ada_");
    } else if (text_ends_with(name, ".adb") || text_ends_with(name, ".ads")) {
        size = strcspn(name, "-.");
    } else if (text_ends_with(name, "_E")) {
        size -= 2;
    } else if (text_ends_with(name, "S") || text_ends_with(name, "B")) {
        size -= 1;
    } else {
        size = 0;
    }
    return (struct bytes){(const uint8_t *)name, minimum(size, ada_root_size(name))};
}

static struct bytes class_in(const char *name)
{
    return text_bytes(text_starts_with(name, CLASS_PREFIX) ? name + strlen(CLASS_PREFIX) : "");
}

static void add_units(struct language_marks *marks, enum language language, struct bytes names)
{
    for (struct cursor rest = cursor_over(names); rest.left;) {
        const char *name = cursor_string(&rest);
        struct bytes unit = language == LANGUAGE_ADA ? ada_unit_in(name) : class_in(name);
        if (unit.size)
            id_map_number(&marks->units, language, XXH3_64bits(unit.data, unit.size));
    }
}

static bool names_runtime(const struct language_marks *marks, enum language language)
{
    vector_for_each (names, &marks->string_tables) {
        for (size_t i = 0; i < ARRAY_COUNT(*runtime_names); i++) {
            const char *name = runtime_names[language][i];
            if (name && memmem(names->data, names->size, name, strlen(name)))
                return true;
        }
    }
    return false;
}

bool language_marks_show(struct language_marks *marks, enum language language)
{
    unsigned bit = 1U << language;
    if (!marks || marks->searched & bit)
        return marks && marks->found & bit;
    marks->searched |= bit;
    if (!names_runtime(marks, language))
        return false;
    marks->found |= bit;
    if (language == LANGUAGE_ADA || language == LANGUAGE_OBJECTIVE_C)
        vector_for_each (names, &marks->string_tables)
            add_units(marks, language, *names);
    return true;
}

bool language_marks_have_unit(struct language_marks *marks, enum language language,
                              const char *name, size_t size)
{
    return language_marks_show(marks, language) &&
           id_map_get(&marks->units, language, XXH3_64bits(name, size));
}
