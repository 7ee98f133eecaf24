#include "import/pdh/log.h"

#include "base/progress.h"
#include "import/pdh/sheet.h"
#include "os/saved_text.h"
#include "trace/counter_rows.h"
#include "trace_writer/writer.h"

bool is_counter_log(struct bytes start)
{
    // The signature is ASCII, so any encoding has it once its zeros are gone.
    AUTO_VECTOR struct buffer text = {0};
    for (size_t i = 0; i < start.size; i++)
        if (start.data[i])
            vector_push(&text, start.data[i]);
    return strstr(buffer_text(&text), "(PDH-CSV") || strstr(buffer_text(&text), "(PDH-TSV");
}

// Refuses the formats that people mistake for a text log.
static struct error *refuse_other_formats(struct bytes saved)
{
    static const char workbook[] = "PK\3\4", old_workbook[] = "\xd0\xcf\x11\xe0";
    const size_t magic_size = strlen(workbook), sniffed_size = minimum(saved.size, 4 * KIB);
    if (!saved.size)
        return error_failure("it is empty; name a trace, or a log of PerfMon or typeperf");
    if (saved.size >= magic_size && (memcmp(saved.data, workbook, magic_size) == 0 ||
                                     memcmp(saved.data, old_workbook, magic_size) == 0))
        return error_failure("it is a workbook or an archive; save the sheet as CSV, or unpack it");
    if (memmem(saved.data, sniffed_size, "\0\0\0\0\0\0\0\0", sizeof(uint64_t)) &&
        !is_counter_log((struct bytes){saved.data, sniffed_size}))
        return error_failure("it is neither a trace nor text; if it is a .blg, convert it on "
                             "Windows with: relog LOG.blg -f csv -o LOG.csv");
    return NULL;
}

static void write_properties(struct sheet *sheet, struct trace_writer *writer)
{
    int64_t start_ns = sheet->rows.items[0].ns;
    const char *path = sheet->paths.texts.items[0];
    trace_write_property(writer, "recorder", "PDH");
    if (path[1] == '\\')
        trace_write_property(
            writer, "target",
            arena_format(&sheet->arena, "%.*s", (int)strcspn(path + 2, "\\"), path + 2));
    trace_write_number_property(writer, sheet->times_are_utc ? "start_unix_ns" : "start_local_ns",
                                (uint64_t)maximum(start_ns, 0));
    if (sheet->clock_offsets)
        trace_write_property(writer, "clock_offsets", sheet->clock_offsets);
    vector_for_each (note, &sheet->notes)
        trace_write_note(writer, "%s", *note);
}

// A log does not say how long each value took to gather: it may have been stopped in between.
static void write_values(const struct sheet *sheet, struct trace_writer *writer)
{
    for (size_t i = 0; i < sheet->paths.texts.count; i++)
        trace_write(writer, TRACE_COUNTERS,
                    &(struct trace_counter){i + 1, sheet->paths.texts.items[i]});
    uint64_t time_ns = 0;
    vector_for_each (row, &sheet->rows) {
        progress_update("importing", (uint64_t)(row - sheet->rows.items), sheet->rows.count);
        time_ns = (uint64_t)(row->ns - sheet->rows.items[0].ns);
        for (struct sheet_cell cell = {0}; sheet_next_cell(row, &cell);) {
            double value;
            read_logged_number(cell.text, sheet->marks.items[cell.counter], &value);
            struct trace_counter_value stored = counter_value_row(time_ns, 0, cell.counter, value);
            trace_write(writer, TRACE_COUNTER_VALUES, &stored);
        }
    }
    trace_writer_end(writer, (struct trace_end){time_ns, END_IMPORTED});
}

struct error *import_counter_log(struct buffer *saved, const struct log_spelling *spelling,
                                 int output_fd)
{
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    struct decoding decoding;
    TRY(refuse_other_formats(buffer_bytes(saved)));
    TRY(saved_text_decode(buffer_bytes(saved), spelling->encoding, &sheet.text, &decoding));
    vector_deinit(saved);
    if (decoding.is_guess)
        sheet_note(&sheet,
                   "the log does not state its encoding, and was read as %s; if names look "
                   "wrong, give its code page, such as --encoding CP1250",
                   decoding.encoding);
    else if (decoding.has_flaw)
        sheet_note(
            &sheet,
            "line %u of the log is not text in %s; if names look wrong, give another --encoding",
            decoding.odd_line, decoding.encoding);
    progress_update("importing", 0, 0);
    TRY(sheet_split(&sheet));
    TRY(sheet_settle_numbers(&sheet, spelling->decimal));
    TRY(sheet_settle_times(&sheet, spelling->dates, spelling->time_zone));

    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
    TRY(trace_writer_create(output_fd, 0, &writer));
    write_properties(&sheet, writer);
    write_values(&sheet, writer);
    trace_writer_seal(writer);
    progress_end();
    int failure = trace_writer_failure(writer);
    return failure ? error_system(failure, "cannot write the trace") : NULL;
}
