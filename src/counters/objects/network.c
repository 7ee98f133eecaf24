#include <fcntl.h>
#include <net/if.h>
#include <stdio.h>

#include "base/text.h"
#include "counters/objects/objects.h"

enum {
    SPEED = 1 << 0
};

// The columns of /proc/net/dev.
enum {
    RX_BYTES,
    RX_PACKETS,
    RX_ERRORS,
    RX_DROPPED,
    RX_MULTICAST = 7,
    TX_BYTES,
    TX_PACKETS,
    TX_ERRORS,
    TX_DROPPED,
    COLUMNS,
};

enum {
    BYTES,
    BYTES_RECEIVED,
    BYTES_SENT,
    PACKETS,
    PACKETS_RECEIVED,
    PACKETS_SENT,
    MULTICAST,
    RECEIVED_ERRORS,
    RECEIVED_DISCARDED,
    OUTBOUND_ERRORS,
    OUTBOUND_DISCARDED,
    BANDWIDTH,
};

#define DEV 0, "/proc/net/dev: "

static const struct counter_definition counters[] = {
    [BYTES] = {"Bytes Total/sec", BYTE_RATE, DEV "bytes",
               "Bytes received and sent, with their headers."},
    [BYTES_RECEIVED] = {"Bytes Received/sec", BYTE_RATE, DEV "receive bytes", "Bytes received."},
    [BYTES_SENT] = {"Bytes Sent/sec", BYTE_RATE, DEV "transmit bytes", "Bytes sent."},
    [PACKETS] = {"Packets/sec", COUNT_RATE, DEV "packets", "Packets received and sent."},
    [PACKETS_RECEIVED] = {"Packets Received/sec", COUNT_RATE, DEV "receive packets",
                          "Packets received."},
    [PACKETS_SENT] = {"Packets Sent/sec", COUNT_RATE, DEV "transmit packets", "Packets sent."},
    [MULTICAST] = {"Packets Received Non-Unicast/sec", COUNT_RATE, DEV "multicast",
                   "Multicast packets received."},
    [RECEIVED_ERRORS] = {"Packets Received Errors", RAW_COUNT, DEV "receive errs",
                         "Bad packets received, since the interface was created."},
    [RECEIVED_DISCARDED] =
        {"Packets Received Discarded", RAW_COUNT, DEV "receive drop",
         "Good packets that were dropped on arrival, since the interface was created."},
    [OUTBOUND_ERRORS] = {"Packets Outbound Errors", RAW_COUNT, DEV "transmit errs",
                         "Packets that could not be sent, since the interface was created."},
    [OUTBOUND_DISCARDED] =
        {"Packets Outbound Discarded", RAW_COUNT, DEV "transmit drop",
         "Packets that were dropped before sending, since the interface was created."},
    [BANDWIDTH] = {"Current Bandwidth", RAW_COUNT, SPEED, "/sys/class/net/NAME/speed",
                   "The link's speed in bits a second, if it has one."},
};

static struct counter_raw read_bandwidth(struct kernel_files *files, const char *name)
{
    AUTO_FREE char *path = text_format("%s/sys/class/net/%s/speed", files->root, name);
    const char *text = kernel_file_at(files, AT_FDCWD, path);
    uint64_t megabits;
    if (!text || !scan_numbers(&text, &megabits, 1) || (int32_t)megabits <= 0)
        return ABSENT;
    return counter_known(megabits * 1000000, 0);
}

static void set_traffic(const uint64_t *columns, struct counter_raw *raws)
{
    const uint64_t values[] = {
        [BYTES] = columns[RX_BYTES] + columns[TX_BYTES],
        [BYTES_RECEIVED] = columns[RX_BYTES],
        [BYTES_SENT] = columns[TX_BYTES],
        [PACKETS] = columns[RX_PACKETS] + columns[TX_PACKETS],
        [PACKETS_RECEIVED] = columns[RX_PACKETS],
        [PACKETS_SENT] = columns[TX_PACKETS],
        [MULTICAST] = columns[RX_MULTICAST],
        [RECEIVED_ERRORS] = columns[RX_ERRORS],
        [RECEIVED_DISCARDED] = columns[RX_DROPPED],
        [OUTBOUND_ERRORS] = columns[TX_ERRORS],
        [OUTBOUND_DISCARDED] = columns[TX_DROPPED],
    };
    for (size_t i = 0; i < ARRAY_COUNT(values); i++)
        raws[i] = counter_known(values[i], 0);
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    struct kernel_files *files = counter_sink_files(sink);
    const char *text;
    TRY(kernel_file_read(files, "/proc/net/dev", &text));
    for_each_line (line, text) {
        const char *start = line + strspn(line, " ");
        size_t length = strcspn(start, ":\n");
        const char *next = start + length + 1;
        uint64_t columns[COLUMNS];
        if (start[length] != ':' || scan_numbers(&next, columns, COLUMNS) < COLUMNS)
            continue;
        char name[IF_NAMESIZE];
        snprintf(name, sizeof(name), "%.*s", (int)length, start);
        struct counter_instance instance = {
            .name = name,
            .identity = if_nametoindex(name),
            .not_in_total = text_equal(name, "lo"),
        };
        struct counter_raw *raws = counter_sink_add(sink, &instance);
        if (!raws)
            continue;
        set_traffic(columns, raws);
        if (counter_sink_instance_needs(sink) & SPEED)
            raws[BANDWIDTH] = read_bandwidth(files, name);
    }
    return NULL;
}

const struct counter_object network_object = {
    .name = "Network Interface",
    .description = "Each network interface. _Total is all but lo.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .has_instances = true,
    .sums_total = true,
    .collect = collect,
};
