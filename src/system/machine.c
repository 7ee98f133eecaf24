#include "system/machine.h"

#include <sys/utsname.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "system/proc/text.h"

#define PRESENT_CPUS "/sys/devices/system/cpu/present"
#define IMPLEMENTER_ARM 0x41

struct error *machine_present_cpus(struct id_vector *ret)
{
    AUTO_VECTOR struct buffer list = {0};
    int failure = file_read(&list, PRESENT_CPUS);
    if (failure)
        return error_advice(error_system(failure, "cannot read " PRESENT_CPUS),
                            "mount sysfs on /sys");
    return parse_id_list(buffer_text(&list), ret);
}

// An arm64 kernel gives only the numbers from the core's identification register.
static char *arm_core_name(unsigned long implementer, unsigned long part)
{
    static const struct {
        uint16_t part;
        char name[12];
    } cores_by_arm[] = {
        {0xd03, "Cortex-A53"}, {0xd04, "Cortex-A35"},  {0xd05, "Cortex-A55"},
        {0xd07, "Cortex-A57"}, {0xd08, "Cortex-A72"},  {0xd09, "Cortex-A73"},
        {0xd0a, "Cortex-A75"}, {0xd0b, "Cortex-A76"},  {0xd0c, "Neoverse-N1"},
        {0xd0d, "Cortex-A77"}, {0xd40, "Neoverse-V1"}, {0xd41, "Cortex-A78"},
        {0xd44, "Cortex-X1"},  {0xd46, "Cortex-A510"}, {0xd47, "Cortex-A710"},
        {0xd48, "Cortex-X2"},  {0xd49, "Neoverse-N2"}, {0xd4f, "Neoverse-V2"},
    };
    for (size_t i = 0; implementer == IMPLEMENTER_ARM && i < ARRAY_COUNT(cores_by_arm); i++)
        if (cores_by_arm[i].part == part)
            return text_format("ARM %s", cores_by_arm[i].name);
    return text_format("implementer 0x%02lx, part 0x%03lx", implementer, part);
}

char *cpu_model_in(const char *cpuinfo)
{
    const char *model = proc_find_field(cpuinfo, "model name");
    if (model)
        return text_format("%.*s", (int)strcspn(model, "\n"), model);
    char *kinds = text_copy("");
    const char *implementer, *part = cpuinfo;
    while ((implementer = proc_find_field(part, "CPU implementer")) &&
           (part = proc_find_field(implementer, "CPU part"))) {
        AUTO_FREE char *kind =
            arm_core_name(strtoul(implementer, NULL, 16), strtoul(part, NULL, 16));
        AUTO_FREE char *listed = text_format("%s + ", kinds);
        AUTO_FREE char *entry = text_format("%s + ", kind);
        if (strstr(listed, entry))
            continue;
        AUTO_FREE char *earlier = kinds;
        kinds = text_format("%s%s", *earlier ? listed : "", kind);
    }
    return kinds;
}

char *machine_cpu_model(void)
{
    AUTO_VECTOR struct buffer text = {0};
    file_read(&text, "/proc/cpuinfo");
    return cpu_model_in(buffer_text(&text));
}

struct error *machine_choose_cpus(const struct id_vector *given, struct id_vector *ret)
{
    AUTO_VECTOR struct id_vector present = {0};
    TRY(machine_present_cpus(&present));
    vector_for_each (cpu, given->count ? given : &present) {
        if (present.count && !id_vector_contains(&present, *cpu))
            return error_usage("-C: this machine has no CPU %u; its CPUs are %u to %u", *cpu,
                               present.items[0], *vector_last(&present));
        if (!id_vector_contains(ret, *cpu))
            vector_push(ret, *cpu);
    }
    return NULL;
}

bool machine_overflows_by_nmi(void)
{
#ifdef __aarch64__
    // The kernel says that it uses pseudo-NMIs only in its log.
    static const char option[] = "irqchip.gicv3_pseudo_nmi=";
    AUTO_VECTOR struct buffer line = {0};
    const char *found =
        file_read(&line, "/proc/cmdline") ? NULL : strstr(buffer_text(&line), option);
    const char *value = found ? found + strlen(option) : "";
    return (*value && strchr("1yY", *value)) || strncmp(value, "on", 2) == 0;
#else
    return true;
#endif
}

unsigned kernel_version_in(const char *release, const char *build)
{
    // Debian's release stays at 6.1.0, and the real one is in the text about the build.
    const char *debian = strstr(build, "Debian ");
    char *rest = (char *)(debian ? debian + strlen("Debian ") : release);
    unsigned parts[3];
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        parts[i] = (unsigned)strtoul(rest + (*rest == '.'), &rest, 10);
    return KERNEL_VERSION(parts[0], parts[1], parts[2]);
}

unsigned machine_kernel_version(void)
{
    struct utsname system;
    uname(&system);
    return kernel_version_in(system.release, system.version);
}
