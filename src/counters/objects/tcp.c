#include "base/text.h"
#include "counters/objects/objects.h"

enum {
    SNMP = 1 << 0,
    NETSTAT = 1 << 1
};

static const struct counter_definition counters[] = {
    {"Connections Established", RAW_COUNT, SNMP, "/proc/net/snmp: CurrEstab",
     "Connections that are now established, or closed only by the peer."},
    {"Connections Active", RAW_COUNT, SNMP, "/proc/net/snmp: ActiveOpens",
     "Connections that this machine began, since boot."},
    {"Connections Passive", RAW_COUNT, SNMP, "/proc/net/snmp: PassiveOpens",
     "Connections that this machine accepted, since boot."},
    {"Connection Failures", RAW_COUNT, SNMP, "/proc/net/snmp: AttemptFails",
     "Attempts to connect that failed, since boot."},
    {"Connections Reset", RAW_COUNT, SNMP, "/proc/net/snmp: EstabResets",
     "Established connections that were reset, since boot."},
    {"Connections Active/sec", COUNT_RATE, SNMP, "/proc/net/snmp: ActiveOpens",
     "Connections that this machine began."},
    {"Connections Passive/sec", COUNT_RATE, SNMP, "/proc/net/snmp: PassiveOpens",
     "Connections that this machine accepted."},
    {"Segments/sec", COUNT_RATE, SNMP, "/proc/net/snmp: InSegs + OutSegs",
     "Segments received and sent."},
    {"Segments Received/sec", COUNT_RATE, SNMP, "/proc/net/snmp: InSegs", "Segments received."},
    {"Segments Sent/sec", COUNT_RATE, SNMP, "/proc/net/snmp: OutSegs",
     "Segments sent, without retransmissions."},
    {"Segments Retransmitted/sec", COUNT_RATE, SNMP, "/proc/net/snmp: RetransSegs",
     "Segments sent again."},
    {"Listen Drops/sec", COUNT_RATE, NETSTAT, "/proc/net/netstat: ListenDrops",
     "Connections that a listener turned away, mostly for a full backlog."},
};

// Each protocol has a line of names, then a line of values.
static bool find_tcp_field(const char *text, const char *key, uint64_t *ret)
{
    size_t length = strlen(key);
    for_each_line (line, text) {
        if (!text_starts_with(line, "Tcp"))
            continue;
        const char *name = line + strcspn(line, " \n"), *values = next_line(line);
        values += strcspn(values, " \n");
        for (; *name == ' ' && scan_numbers(&values, ret, 1); name += 1 + strcspn(name + 1, " \n"))
            if (strcspn(name + 1, " \n") == length && strncmp(name + 1, key, length) == 0)
                return true;
    }
    return false;
}

static struct error *read_file(struct counter_sink *sink, unsigned file, const char *path,
                               struct counter_raw *raws)
{
    if (!(counter_sink_needs(sink) & file))
        return NULL;
    const char *text;
    TRY(kernel_file_read(counter_sink_files(sink), path, &text));
    for (size_t i = 0; i < ARRAY_COUNT(counters); i++)
        if (counters[i].needs == file)
            raws[i] = read_source_fields(counters[i].source, text, find_tcp_field);
    return NULL;
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    struct counter_raw *raws = counter_sink_add(sink, &(struct counter_instance){0});
    if (!raws)
        return NULL;
    TRY(read_file(sink, SNMP, "/proc/net/snmp", raws));
    return read_file(sink, NETSTAT, "/proc/net/netstat", raws);
}

const struct counter_object tcp_object = {
    .name = "TCPv4",
    .description = "TCP connections and segments, over IPv4 and IPv6 together.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .collect = collect,
};
