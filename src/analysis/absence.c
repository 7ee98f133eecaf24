#include "analysis/absence.h"

#include "base/numbers.h"
#include "base/text.h"
#include "model/recorder.h"

static const char *how_to_record_on_windows(const char *what)
{
    static const char *const ways[][2] = {
        {"context switches", "record them with: " RECORD_CPU_ON_WINDOWS},
        {"interrupts", "record them with: wpr -start GeneralProfile"},
        {"counters that were", "record them with: xperf -on PROC_THREAD+LOADER+CSWITCH -pmc "
                               "InstructionRetired,TotalCycles CSWITCH"},
        {"counters", "PerfMon logs those, and relog -f csv makes its log one that kerntide reads"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(ways); i++)
        if (text_starts_with(what, ways[i][0]))
            return ways[i][1];
    return "an .etl file has none";
}

char *absence_advice(const struct model *model, const char *how_to_record)
{
    if (!model->extract.narrows)
        return text_copy(how_to_record);
    return text_format("it has only what passed %s, so look in the whole recording",
                       model->extract.filter);
}

struct error *absence_error(const struct model *model, const char *path, const char *what,
                            const char *how_to_record)
{
    AUTO_FREE char *advice = absence_advice(
        model, advice_by_recorder(model, how_to_record, how_to_record_on_windows(what)));
    return error_failure("%s holds no %s; %s", path, what, advice);
}
