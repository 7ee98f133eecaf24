#include "base/options.h"

#include "base/parse.h"

struct error *option_apply(const struct cli_option *option, const char *text)
{
    struct error *err = option->parse(text, option->target);
    return err ? error_context(err, "--%s", option->name) : NULL;
}

struct error *option_flag(const char *text, void *target)
{
    *(bool *)target = true;
    return NULL;
}

struct error *option_text(const char *text, void *target)
{
    *(const char **)target = text;
    return *text ? NULL : error_usage("the value is empty; give one, or leave the option out");
}

struct error *option_text_list(const char *text, void *target)
{
    TRY(option_text(text, &text));
    vector_push((struct text_vector *)target, text);
    return NULL;
}

struct error *option_id_list(const char *text, void *target)
{
    return parse_id_list(text, target);
}

struct error *option_time(const char *text, void *target)
{
    return parse_duration(text, target);
}

struct error *option_duration(const char *text, void *target)
{
    TRY(parse_duration(text, target));
    return *(uint64_t *)target ? NULL : error_usage("the time is zero; give one such as 10s");
}

struct error *option_size(const char *text, void *target)
{
    TRY(parse_size(text, target));
    return *(uint64_t *)target ? NULL : error_usage("the size is zero; give one such as 64M");
}
