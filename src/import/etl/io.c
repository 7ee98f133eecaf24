// Disks, files and page faults. A request and its completion are two records, matched by the
// address of the I/O request packet. They become one event, with the time of the completion.
#include <stdio.h>

#include "import/etl/importer.h"
#include "trace/kernel_event_types.h"

#define SECTOR_SIZE 512
#define NO_DESCRIPTOR UINT64_MAX

KERNEL_EVENT(file_name_event, "file_name", {"path", FIELD_TEXT}, {"key", FIELD_HEX});
KERNEL_EVENT(disk_request_event, "disk_request", {"operation", FIELD_TEXT}, {"packet", FIELD_HEX});

void etl_io_deinit(struct etl_io *io)
{
    string_pool_deinit(&io->file_names);
    vector_deinit(&io->late_file_names);
    id_map_deinit(&io->files);
    id_map_deinit(&io->request_numbers);
    vector_deinit(&io->requests);
    vector_deinit(&io->spare_requests);
}

// The address of a file object, or of a file's own key, stands for its path.
static uint32_t name_file(struct etl_importer *importer, uint64_t key, struct cursor *cursor)
{
    uint32_t path = string_pool_id(&importer->io.file_names,
                                   plain_path(importer, cursor_terminated(cursor, 2)));
    return *id_map_slot(&importer->io.files, 0, key) = path;
}

static const char *path_of(const struct etl_importer *importer, uint32_t path)
{
    return path ? importer->io.file_names.texts.items[path - 1] : "";
}

void survey_file_name(struct etl_importer *importer, const struct etl_record *record)
{
    vector_push(&importer->io.late_file_names, *record);
    vector_last(&importer->io.late_file_names)->payload.data =
        arena_copy(&importer->arena, record->payload.data, record->payload.size);
}

void finish_file_survey(struct etl_importer *importer)
{
    vector_for_each (record, &importer->io.late_file_names) {
        struct cursor cursor = cursor_over(record->payload);
        uint64_t key = cursor_pointer(&cursor, record);
        if (!id_map_get(&importer->io.files, 0, key))
            name_file(importer, key, &cursor);
    }
    vector_deinit(&importer->io.late_file_names);
}

bool import_file_name(struct etl_importer *importer, struct due_record due)
{
    struct cursor cursor = cursor_over(due.record->payload);
    uint64_t key = cursor_pointer(&cursor, due.record);
    if (cursor.overrun)
        return false;
    const char *path = path_of(importer, name_file(importer, key, &cursor));
    write_event(importer, &file_name_event, context_of(importer, due, NULL),
                EVENT_VALUES(event_text(path), event_number(key)));
    return true;
}

enum request_kind {
    OF_DISK,
    OF_FILE
};

static bool take_request(struct etl_importer *importer, enum request_kind kind, uint64_t packet,
                         struct open_request *ret)
{
    uint32_t number = id_map_get(&importer->io.request_numbers, kind, packet);
    if (!number)
        return false;
    *ret = importer->io.requests.items[number - 1];
    importer->io.requests.items[number - 1].id = 0;
    id_map_remove(&importer->io.request_numbers, kind, packet);
    vector_push(&importer->io.spare_requests, number);
    return true;
}

static void keep_request(struct etl_importer *importer, enum request_kind kind, uint64_t packet,
                         struct open_request request)
{
    struct id_vector *spare = &importer->io.spare_requests;
    uint32_t *number = id_map_slot(&importer->io.request_numbers, kind, packet);
    if (!*number)
        *number =
            spare->count ? spare->items[--spare->count] : (uint32_t)importer->io.requests.count + 1;
    *vector_slot(&importer->io.requests, *number - 1) = request;
}

static void write_file_event(struct etl_importer *importer, struct open_request request,
                             uint64_t end_ns, uint64_t result, bool is_timed)
{
    const struct event_type *type = request.id == KERNEL_FILE_OPEN    ? &file_open_event
                                    : request.id == KERNEL_FILE_READ  ? &file_read_event
                                    : request.id == KERNEL_FILE_WRITE ? &file_write_event
                                    : request.id == KERNEL_FILE_FLUSH ? &file_sync_event
                                                                      : &file_close_event;
    uint64_t duration_ns = is_timed ? end_ns - request.context.time_ns : 0;
    request.context.time_ns = end_ns;
    write_event(importer, type, request.context,
                EVENT_VALUES(event_text(path_of(importer, request.path)),
                             event_number(NO_DESCRIPTOR), event_number(result),
                             event_number(duration_ns)));
}

bool import_file_request(struct etl_importer *importer, struct due_record due)
{
    const struct etl_record *record = due.record;
    bool transfers = record->id == KERNEL_FILE_READ || record->id == KERNEL_FILE_WRITE;
    struct cursor cursor = cursor_from(record->payload, transfers ? sizeof(uint64_t) : 0);
    uint64_t packet = cursor_pointer(&cursor, record);
    // Version 3 moved the thread after the pointers.
    uint64_t tid = record->version < 3 ? cursor_pointer(&cursor, record) : 0;
    uint64_t object = cursor_pointer(&cursor, record);
    uint64_t key = record->id == KERNEL_FILE_OPEN ? 0 : cursor_pointer(&cursor, record);
    tid = record->version < 3 ? tid : cursor_u32(&cursor);
    struct open_request request = {.id = record->id, .size = transfers ? cursor_u32(&cursor) : 0};
    cursor_bytes(&cursor, record->id == KERNEL_FILE_OPEN ? 3 * sizeof(uint32_t) : 0);
    if (cursor.overrun || record->version < 2)
        return false;
    request.path = record->id == KERNEL_FILE_OPEN ? name_file(importer, object, &cursor)
                                                  : id_map_get(&importer->io.files, 0, object)
                                                        ?: id_map_get(&importer->io.files, 0, key);
    if (record->id == KERNEL_FILE_CLOSE)
        id_map_remove(&importer->io.files, 0, object);
    request.context =
        context_of(importer, due,
                   record->tid != NO_ID ? writing_thread(importer, due)
                                        : find_thread(importer, NO_ID, (uint32_t)tid, due.time_ns));
    struct open_request unfinished;
    if (take_request(importer, OF_FILE, packet, &unfinished))
        write_file_event(importer, unfinished, due.time_ns, unfinished.size, false);
    if (importer->io.has_file_completions)
        keep_request(importer, OF_FILE, packet, request);
    else
        write_file_event(importer, request, due.time_ns, request.size, false);
    return true;
}

bool import_file_completion(struct etl_importer *importer, struct due_record due)
{
    struct cursor cursor = cursor_over(due.record->payload);
    uint64_t packet = cursor_pointer(&cursor, due.record);
    uint64_t size = cursor_pointer(&cursor, due.record);
    int64_t status = (int32_t)cursor_u32(&cursor);
    struct open_request request;
    if (cursor.overrun || !take_request(importer, OF_FILE, packet, &request))
        return false;
    write_file_event(importer, request, due.time_ns,
                     status < 0     ? (uint64_t)status
                     : request.size ? size
                                    : 0,
                     true);
    return true;
}

void finish_requests(struct etl_importer *importer)
{
    vector_for_each (request, &importer->io.requests)
        if (request->id >> 8 == KERNEL_FILE_OPEN >> 8)
            write_file_event(importer, *request, importer->last_ns, request->size, false);
}

bool import_disk_request(struct etl_importer *importer, struct due_record due)
{
    struct cursor cursor = cursor_over(due.record->payload);
    uint64_t packet = cursor_pointer(&cursor, due.record);
    if (cursor.overrun)
        return false;
    struct open_request request = {context_of(importer, due, writing_thread(importer, due)),
                                   due.record->id};
    keep_request(importer, OF_DISK, packet, request);
    write_event(importer, &disk_request_event, request.context,
                EVENT_VALUES(event_text(request.id == KERNEL_DISK_READ_START ? "read" : "write"),
                             event_number(packet)));
    return true;
}

bool import_disk_completion(struct etl_importer *importer, struct due_record due)
{
    const struct etl_record *record = due.record;
    struct cursor cursor = cursor_over(record->payload);
    char device[32];
    snprintf(device, sizeof(device), "disk%u", cursor_u32(&cursor));
    cursor_u32(&cursor);
    uint32_t size = cursor_u32(&cursor);
    cursor_u32(&cursor);
    uint64_t offset = cursor_u64(&cursor);
    cursor_pointer(&cursor, record);
    uint64_t packet = cursor_pointer(&cursor, record);
    int64_t latency_ns = etl_clock_span_ns(record_clock(&importer->recording, record),
                                           (int64_t)(cursor_u64(&cursor) & INT64_MAX));
    uint32_t tid = record->version >= 3 ? cursor_u32(&cursor) : record->tid;
    if (cursor.overrun || record->version < 2)
        return false;
    struct open_request request = {0};
    if (!take_request(importer, OF_DISK, packet, &request) || !request.context.thread)
        request.context = context_of(importer, due, find_thread(importer, NO_ID, tid, due.time_ns));
    uint64_t elapsed_ns = due.time_ns - request.context.time_ns;
    request.context.time_ns = due.time_ns;
    write_event(importer, &disk_io_event, request.context,
                EVENT_VALUES(event_text(device),
                             event_text(record->id == KERNEL_DISK_READ ? "read" : "write"),
                             event_number(offset / SECTOR_SIZE), event_number(size),
                             event_number(elapsed_ns - minimum(elapsed_ns, (uint64_t)latency_ns)),
                             event_number((uint64_t)latency_ns), event_number(0)));
    return true;
}

// Two keywords each log a fault that reads the disk, and it should count once.
bool import_fault(struct etl_importer *importer, struct due_record due)
{
    const struct etl_record *record = due.record;
    bool is_hard = record->id == KERNEL_HARD_FAULT;
    struct cursor cursor = cursor_from(record->payload, is_hard ? 2 * sizeof(uint64_t) : 0);
    uint64_t address = cursor_pointer(&cursor, record);
    uint64_t code = cursor_pointer(&cursor, record); // For a hard fault, this is its file.
    uint32_t tid = is_hard ? cursor_u32(&cursor) : NO_ID;
    if (cursor.overrun || (record->id == KERNEL_PAGING_FAULT && importer->io.has_hard_faults))
        return false;
    const struct thread *thread =
        is_hard ? find_thread(importer, NO_ID, tid, due.time_ns) : writing_thread(importer, due);
    write_event(
        importer, &page_fault_event, context_of(importer, due, thread),
        EVENT_VALUES(
            event_number(address), event_number(is_hard || record->id == KERNEL_PAGING_FAULT),
            event_number(is_kernel_address(is_hard ? address : code, record->pointer_size))));
    return true;
}
