// TCP and UDP. Their records name a process, but no thread.
#include "import/etl/importer.h"
#include "trace/kernel_event_types.h"

enum network_opcode {
    NETWORK_SEND = 10,
    NETWORK_RECEIVE = 11,
    NETWORK_CONNECT = 12,
    NETWORK_DISCONNECT = 13,
    NETWORK_RETRANSMIT = 14,
    NETWORK_ACCEPT = 15,
    NETWORK_IPV6 = 16, // Added to the other opcodes.
};

bool import_network(struct etl_importer *importer, struct due_record due)
{
    bool is_tcp = due.record->id <= KERNEL_TCP_LAST;
    unsigned opcode = due.record->id & UINT8_MAX;
    size_t address_size = opcode >= NETWORK_SEND + NETWORK_IPV6 ? 16 : 4;
    opcode -= address_size == 16 ? NETWORK_IPV6 : 0;
    struct cursor cursor = cursor_over(due.record->payload);
    uint32_t pid = cursor_u32(&cursor), size = cursor_u32(&cursor);
    struct bytes destination = cursor_bytes(&cursor, address_size);
    struct bytes source = cursor_bytes(&cursor, address_size);
    uint32_t ports = cursor_u32(&cursor);
    if (cursor.overrun || due.record->version < 2 || opcode < NETWORK_SEND ||
        opcode > (is_tcp ? NETWORK_ACCEPT : NETWORK_RECEIVE))
        return false;

    const struct thread *thread = find_thread(importer, pid, NO_ID, due.time_ns);
    struct event_context context = context_of(importer, due, thread);
    importer->text.count = importer->other_text.count = 0;
    append_endpoint(&importer->text, source, (uint16_t)(ports >> 16));
    append_endpoint(&importer->other_text, destination, (uint16_t)ports);
    // TCP gives the ends of the connection, and UDP those of the datagram.
    bool is_inward = !is_tcp && opcode == NETWORK_RECEIVE;
    struct event_value local =
        event_text(buffer_text(is_inward ? &importer->other_text : &importer->text));
    struct event_value remote =
        event_text(buffer_text(is_inward ? &importer->text : &importer->other_text));
    if (opcode <= NETWORK_RECEIVE)
        write_event(
            importer, opcode == NETWORK_SEND ? &socket_send_event : &socket_receive_event, context,
            EVENT_VALUES(event_text(is_tcp ? "tcp" : "udp"), event_number(size), local, remote));
    else if (opcode == NETWORK_RETRANSMIT)
        write_event(importer, &tcp_retransmit_event, context, EVENT_VALUES(local, remote));
    else
        write_event(
            importer, &tcp_state_event, context,
            EVENT_VALUES(local, remote,
                         event_text(opcode == NETWORK_CONNECT  ? "SYN_SENT"
                                    : opcode == NETWORK_ACCEPT ? "SYN_RECV"
                                                               : "ESTABLISHED"),
                         event_text(opcode == NETWORK_DISCONNECT ? "CLOSE" : "ESTABLISHED")));
    return true;
}
