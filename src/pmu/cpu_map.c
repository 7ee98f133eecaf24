// Intel's rows name a file, and perf's a folder; both give the CPUs as a regular expression:
//
//     GenuineIntel-6-97,V1.40,/ADL/events/alderlake_gracemont_core.json,hybridcore,0x20,0x1,Atom
//     AuthenticAMD-23-[[:xdigit:]]+,v1,amdzen2,core
#include <regex.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "os/saved_text.h"
#include "pmu/event_files.h"
#include "pmu/json_file.h"

#define MAP_NAME "mapfile.csv"
#define MAX_LEVELS_UP 3
#define MAX_CPUS_NAMED 8

enum map_column {
    MAP_CPUS,
    MAP_FILE = 2,
    MAP_TYPE,
    MAP_ROLE = 6,
    MAP_COLUMN_COUNT
};

void cpu_map_deinit(struct cpu_map *map)
{
    vector_deinit(&map->rows);
}

static bool pattern_matches(const char *pattern, const struct cpu_identity *cpu)
{
    if (!cpu->vendor || strncasecmp(pattern, cpu->vendor, strlen(cpu->vendor)) != 0)
        return false;
    AUTO_FREE char *whole = text_format("^(%s)(-[0-9A-F]+)?$", pattern);
    regex_t expression;
    if (regcomp(&expression, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB))
        return false;
    AUTO_FREE char *id =
        text_format("%s-%d-%X-%X", cpu->vendor, cpu->family, cpu->model, cpu->stepping);
    bool matches = regexec(&expression, id, 0, NULL, 0) == 0;
    regfree(&expression);
    return matches;
}

static bool names_folder(const struct cpu_map_row *row)
{
    return !text_ends_with(row->file, ".json");
}

// A spreadsheet may have quoted the cells, or changed the separator.
static const char *next_cell(char **line)
{
    char *cell = strsep(line, ",;\t");
    if (!cell)
        return "";
    cell = saved_text_trim(cell);
    cell += *cell == '"';
    return strsep(&cell, "\"");
}

static struct error *read_map(struct cpu_map *map, struct pmu_devices *devices, const char *path)
{
    AUTO_VECTOR struct buffer text = {0};
    TRY(definition_file_read(path, NULL, &text));
    map->path = arena_copy_text(&devices->arena, path);
    map->rows.count = 0;
    // Of the rows for folders, only the first that matches counts.
    bool has_folder = false;
    char *rest = arena_copy_text(&devices->arena, buffer_text(&text));
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *cells[MAP_COLUMN_COUNT];
        for (size_t i = 0; i < MAP_COLUMN_COUNT; i++)
            cells[i] = next_cell(&line);
        struct cpu_map_row row = {cells[MAP_CPUS], path_base_name(cells[MAP_FILE]), cells[MAP_TYPE],
                                  cells[MAP_ROLE]};
        if (!*row.file || *row.cpus == '#')
            continue;
        row.matches = !(has_folder && names_folder(&row)) &&
                      pattern_matches(row.cpus, &devices->kinds.items[0].identity);
        has_folder |= row.matches && names_folder(&row);
        vector_push(&map->rows, row);
    }
    return NULL;
}

static unsigned kinds_in_role(const struct pmu_devices *devices, const char *role)
{
    const char *pmu = strcasecmp(role, "Core") == 0            ? "cpu_core"
                      : strcasecmp(role, "Atom") == 0          ? "cpu_atom"
                      : strcasecmp(role, "LowPower_Atom") == 0 ? "cpu_lowpower"
                                                               : NULL;
    if (!pmu_devices_have_core(devices))
        return ALL_CORE_KINDS;
    for (size_t i = 0; pmu && i < devices->kinds.count; i++) {
        const char *name = devices->kinds.items[i].device->name;
        // The models of a hybrid family that have only large cores call their PMU cpu.
        if (text_equal(name, pmu) || (text_equal(name, "cpu") && text_equal(pmu, "cpu_core")))
            return 1U << i;
    }
    return 0;
}

static struct file_scope look_up(const struct cpu_map *map, struct pmu_devices *devices,
                                 const char *file, const char *folder)
{
    struct file_scope scope = {.map_path = map->path, .is_of_core = true};
    AUTO_VECTOR struct buffer cpus = {0};
    size_t count = 0;
    vector_for_each (row, &map->rows) {
        if (strcasecmp(row->file, names_folder(row) ? folder : file) != 0)
            continue;
        bool is_hybrid = strcasecmp(row->type, "hybridcore") == 0;
        scope.is_of_core = is_hybrid || strcasecmp(row->type, "core") == 0;
        if (row->matches)
            scope.kinds |= is_hybrid ? kinds_in_role(devices, row->role) : ALL_CORE_KINDS;
        if (count++ < MAX_CPUS_NAMED)
            buffer_printf(&cpus, "%s%s%s%s", count > 1 ? ", " : "", row->cpus, is_hybrid ? " " : "",
                          is_hybrid ? row->role : "");
    }
    if (count > MAX_CPUS_NAMED)
        buffer_printf(&cpus, " and %zu more", count - MAX_CPUS_NAMED);
    scope.cpus = count ? arena_copy_text(&devices->arena, buffer_text(&cpus)) : NULL;
    return scope;
}

struct error *cpu_map_find(struct cpu_map *map, struct pmu_devices *devices, const char *path,
                           struct file_scope *ret)
{
    *ret = (struct file_scope){.is_of_core = true};
    const char *file = path_base_name(path);
    AUTO_FREE char *typed_folder = text_format("%.*s.", (int)(file - path), path);
    AUTO_FREE char *above = realpath(typed_folder, NULL);
    AUTO_FREE char *folder = text_copy(above ? path_base_name(above) : "");
    for (int level = 0; above && level <= MAX_LEVELS_UP; level++) {
        AUTO_FREE char *candidate = text_format("%s/" MAP_NAME, above);
        if (access(candidate, F_OK) == 0) {
            if (!map->path || !text_equal(map->path, candidate))
                TRY(read_map(map, devices, candidate));
            *ret = look_up(map, devices, file, folder);
            break;
        }
        *(strrchr(above, '/') ?: above) = '\0';
    }
    return NULL;
}
