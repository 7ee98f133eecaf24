#include "system/proc/interrupt_table.h"

#include <stdio.h>

#include "base/text.h"
#include "system/proc/text.h"

void interrupt_table_init(struct interrupt_table *table, const char *text)
{
    *table = (struct interrupt_table){.next = next_line(text)};
    for (;;) {
        text += strspn(text, " ");
        if (!text_starts_with(text, "CPU"))
            break;
        text += strlen("CPU");
        uint64_t cpu;
        if (scan_numbers(&text, &cpu, 1))
            vector_push(&table->cpus, (unsigned)cpu);
    }
    vector_reserve(&table->counts, table->cpus.count);
}

void interrupt_table_deinit(struct interrupt_table *table)
{
    vector_deinit(&table->cpus);
    vector_deinit(&table->counts);
}

// The controller and the trigger come first, in padded columns; two spaces precede the owner.
static void copy_owner(const char *rest, char *ret)
{
    const char *end = strchrnul(rest, '\n');
    while (end > rest && end[-1] == ' ')
        end--;
    const char *start = end;
    while (start > rest && !(start[-1] == ' ' && (start - 1 == rest || start[-2] == ' ')))
        start--;
    snprintf(ret, INTERRUPT_NAME_SIZE, "%.*s", (int)(end - start), start);
}

bool interrupt_table_next(struct interrupt_table *table)
{
    while (*table->next) {
        const char *line = table->next + strspn(table->next, " ");
        table->next = next_line(line);
        size_t length = strcspn(line, ":\n");
        if (line[length] != ':')
            continue;
        snprintf(table->label, sizeof(table->label), "%.*s", (int)length, line);
        line += length + 1;
        table->counts.count = scan_numbers(&line, table->counts.items, table->cpus.count);
        copy_owner(line, table->owner);
        // These rows have one count for the whole machine, which may have one CPU. arm64 writes
        // "Err".
        bool is_total = strcasecmp(table->label, "ERR") == 0 || text_equal(table->label, "MIS");
        if (!is_total && table->counts.count == table->cpus.count)
            return true;
    }
    return false;
}
