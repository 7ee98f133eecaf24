// TCP connections, what is sent and received on sockets, and packets.
//
// Much of this happens in interrupts, on whichever thread was running. A connection belongs to the
// thread that opened it or listened for it. An incoming packet belongs to no thread, so it is
// recorded only with the whole system.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "capture/collectors/kernel/tracer.h"

#define CONNECTION_COLUMNS                                                                         \
    "skaddr", "family", "sport", "dport", "saddr", "daddr", "saddr_v6", "daddr_v6"

enum {
    SOCKET,
    FAMILY,
    // The fields of a connection.
    PORTS,
    ADDRESSES = PORTS + 2,
    ADDRESSES_V6 = ADDRESSES + 2,
    OLD_STATE = ADDRESSES_V6 + 2,
    NEW_STATE,
    STATE_PROTOCOL,
    // The fields of a transfer.
    PROTOCOL = FAMILY + 1,
    RESULT,
};

struct connection {
    uint32_t pid, tid; // The connection's owner, or 0.
    char ends[2][INET6_ADDRSTRLEN + sizeof("[]:65535")];
};

struct network {
    struct tracer tracer;
    struct id_map by_socket;
    VECTOR(struct connection) connections;
    struct id_map listeners; // From a port to a tid.
};

static struct connection *connection_of(struct network *collector,
                                        const struct kernel_record *record)
{
    uint32_t number = id_map_number(&collector->by_socket, 0, record_number(record, SOCKET));
    return vector_slot(&collector->connections, number - 1);
}

static void read_ends(struct connection *connection, const struct kernel_record *record)
{
    bool v6 = record_number(record, FAMILY) == AF_INET6;
    for (unsigned end = 0; end < 2; end++) {
        struct bytes address = tracepoint_read_bytes(
            record->subscription->fields[(v6 ? ADDRESSES_V6 : ADDRESSES) + end], record->raw);
        char text[INET6_ADDRSTRLEN] = "";
        if (address.size == (v6 ? sizeof(struct in6_addr) : sizeof(struct in_addr)))
            inet_ntop(v6 ? AF_INET6 : AF_INET, address.data, text, sizeof(text));
        snprintf(connection->ends[end], sizeof(connection->ends[end]), v6 ? "[%s]:%u" : "%s:%u",
                 text, (uint16_t)record_number(record, PORTS + end));
    }
}

static void emit_for_owner(struct network *collector, const struct kernel_record *record,
                           const struct connection *connection, const struct event_type *type,
                           const struct event_value *values)
{
    struct message origin = record->origin;
    if (connection->tid) {
        origin.pid = connection->pid;
        origin.tid = connection->tid;
    } else if (!collector->tracer.stream.scope->plan->whole_system) {
        return;
    }
    origin.stack_slot = tracer_keep_stack(&collector->tracer, record, STACK_SLOT_NEXT_EVENT);
    tracer_emit(&collector->tracer, origin, type, values);
}

static struct event_value state_name(uint64_t state)
{
    static const char *const names[] = {
        [0] = "OTHER",
        [TCP_ESTABLISHED] = "ESTABLISHED",
        [TCP_SYN_SENT] = "SYN_SENT",
        [TCP_SYN_RECV] = "SYN_RECV",
        [TCP_FIN_WAIT1] = "FIN_WAIT1",
        [TCP_FIN_WAIT2] = "FIN_WAIT2",
        [TCP_TIME_WAIT] = "TIME_WAIT",
        [TCP_CLOSE] = "CLOSE",
        [TCP_CLOSE_WAIT] = "CLOSE_WAIT",
        [TCP_LAST_ACK] = "LAST_ACK",
        [TCP_LISTEN] = "LISTEN",
        [TCP_CLOSING] = "CLOSING",
    };
    return event_text(names[state < ARRAY_COUNT(names) ? state : 0]);
}

static void claim(struct network *collector, struct connection *connection, uint32_t tid)
{
    const struct known_thread *owner = task_table_find(collector->tracer.stream.tasks, tid);
    if (owner) {
        connection->pid = owner->pid;
        connection->tid = owner->tid;
    }
}

static void take_state(void *state, const struct kernel_record *record)
{
    struct network *collector = state;
    if (record_number(record, STATE_PROTOCOL) != IPPROTO_TCP)
        return;
    struct connection *connection = connection_of(collector, record);
    uint64_t old = record_number(record, OLD_STATE), new = record_number(record, NEW_STATE);
    uint64_t port = record_number(record, PORTS);
    // The kernel reuses a socket's memory, and a new socket begins with one of these two
    // transitions.
    if (old == TCP_CLOSE || new == TCP_SYN_RECV)
        *connection = (struct connection){0};
    if (new == TCP_SYN_RECV)
        claim(collector, connection, id_map_get(&collector->listeners, 0, port));
    else if (old == TCP_CLOSE)
        claim(collector, connection, record->origin.tid);
    if (new == TCP_LISTEN)
        *id_map_slot(&collector->listeners, 0, port) = connection->tid ?: UINT32_MAX;

    read_ends(connection, record);
    struct event_value values[] = {event_text(connection->ends[0]), event_text(connection->ends[1]),
                                   state_name(old), state_name(new)};
    emit_for_owner(collector, record, connection, &tcp_state_event, values);
}

static void take_retransmission(void *collector, const struct kernel_record *record)
{
    struct connection *connection = connection_of(collector, record);
    read_ends(connection, record);
    struct event_value values[] = {event_text(connection->ends[0]),
                                   event_text(connection->ends[1])};
    emit_for_owner(collector, record, connection, &tcp_retransmit_event, values);
}

static void take_transfer(void *state, const struct kernel_record *record)
{
    struct network *collector = state;
    uint64_t family = record_number(record, FAMILY), protocol = record_number(record, PROTOCOL);
    bool internet = family == AF_INET || family == AF_INET6;
    const char *name = internet && protocol == IPPROTO_TCP   ? "tcp"
                       : internet && protocol == IPPROTO_UDP ? "udp"
                       : family == AF_UNIX                   ? "unix"
                       : family == AF_NETLINK                ? "netlink"
                                                             : "other";
    struct event_value values[] = {event_text(name), event_number(record_number(record, RESULT)),
                                   event_text(""), event_text("")};
    if (internet && protocol == IPPROTO_TCP) {
        struct connection *connection = connection_of(collector, record);
        claim(collector, connection, record->origin.tid);
        values[2] = event_text(connection->ends[0]);
        values[3] = event_text(connection->ends[1]);
    }
    tracer_emit_record(&collector->tracer, record, record->subscription->context, values);
}

static void take_packet(void *state, const struct kernel_record *record)
{
    struct tracer *tracer = state;
    if (!tracer->stream.scope->plan->whole_system &&
        tracepoint_record_context(record->raw) != CONTEXT_THREAD)
        return;
    struct event_value values[] = {record_text(record, 0), event_number(record_number(record, 1))};
    tracer_emit_record(tracer, record, record->subscription->context, values);
}

static void close_network(void *state)
{
    struct network *collector = state;
    tracer_close(&collector->tracer);
    id_map_deinit(&collector->by_socket);
    vector_deinit(&collector->connections);
    id_map_deinit(&collector->listeners);
}

struct error *network_open(struct collectors *collectors, struct stream_set *streams)
{
    struct tracer *tracer =
        &collectors_add(collectors, struct network, .start = tracer_start, .close = close_network)
             ->tracer;
    static const struct subscription subscriptions[] = {
        {"sock:inet_sock_set_state",
         take_state,
         {CONNECTION_COLUMNS, "oldstate", "newstate", "protocol"},
         .on_every_thread = true},
        {"tcp:tcp_retransmit_skb",
         take_retransmission,
         {CONNECTION_COLUMNS},
         .on_every_thread = true},
        {"sock:sock_send_length",
         take_transfer,
         {"sk", "family", "protocol", "ret"},
         .context = (void *)&socket_send_event},
        {"sock:sock_recv_length",
         take_transfer,
         {"sk", "family", "protocol", "ret"},
         .context = (void *)&socket_receive_event},
        {"net:net_dev_start_xmit",
         take_packet,
         {"name", "len"},
         .context = (void *)&packet_send_event},
        {"net:netif_receive_skb",
         take_packet,
         {"name", "len"},
         .context = (void *)&packet_receive_event},
    };
    tracer->needs_every_cpu = true;
    TRY(tracer_open_group(tracer, streams, GROUP_NETWORK));
    for (size_t i = 0; i < ARRAY_COUNT(subscriptions); i++) {
        struct subscription subscription = subscriptions[i];
        subscription.stacks = true;
        if (streams->registry->scope->plan->whole_system ||
            subscription.context != &packet_receive_event)
            TRY(tracer_subscribe(tracer, subscription));
    }
    return NULL;
}
