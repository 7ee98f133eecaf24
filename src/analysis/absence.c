#include "analysis/absence.h"

#include "base/text.h"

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
    AUTO_FREE char *advice = absence_advice(model, how_to_record);
    return error_failure("%s holds no %s; %s", path, what, advice);
}
