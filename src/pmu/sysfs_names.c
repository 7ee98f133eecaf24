// A PMU describes itself in sysfs. format/TERM says which bits a term has, as in config:0-7,32-35,
// and events/NAME is a list of terms, as in event=0x3c,umask=0x01.
#include <ctype.h>
#include <strings.h>

#include "base/bytes.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "base/text.h"
#include "pmu/names.h"

struct term_parser {
    struct pmu_devices *devices;
    const struct pmu_device *device;
    struct pmu_encoding encoding;
    const char *label, *description;
    uint64_t period;
    const char *event;                // The event that was named, or NULL.
    size_t bit_terms;                 // The terms that the user gave, except `name` and `period`.
    struct text_vector missing_terms; // Terms that an event leaves to the user, as TERM=?.
};

static void term_parser_deinit(struct term_parser *parser)
{
    vector_deinit(&parser->missing_terms);
}

static uint64_t *find_word(struct pmu_encoding *encoding, const char *name)
{
    return text_equal(name, "config")    ? &encoding->config
           : text_equal(name, "config1") ? &encoding->config1
           : text_equal(name, "config2") ? &encoding->config2
                                         : NULL;
}

static struct error *place_bits(struct term_parser *parser, const char *term, const char *format,
                                uint64_t value)
{
    AUTO_FREE char *copy = text_copy(format);
    char *list = copy;
    uint64_t *word = find_word(&parser->encoding, strsep(&list, ":"));
    if (!word || !list)
        return error_usage("%s is in %s, which kerntide cannot set; leave it out", term, format);
    AUTO_VECTOR struct id_vector bits = {0};
    TRY(parse_id_list(list, &bits));
    vector_for_each (bit, &bits) {
        *word = (*word & ~(UINT64_C(1) << *bit % 64)) | (value & 1) << *bit % 64;
        value >>= 1;
    }
    return value ? error_usage("%s has %zu bit%s; give it a smaller value", term, bits.count,
                               plural(bits.count))
                 : NULL;
}

// The device's own spelling of an event's name, or NULL.
static const char *find_event(struct pmu_devices *devices, const struct pmu_device *device,
                              const char *typed)
{
    AUTO_VECTOR struct text_vector names = {0};
    pmu_device_list(devices, device, "events", &names);
    vector_for_each (name, &names)
        if (strcasecmp(*name, typed) == 0)
            return *name;
    return NULL;
}

static struct error *refuse_term(const struct term_parser *parser, const char *term)
{
    AUTO_VECTOR struct text_vector names = {0};
    pmu_device_list(parser->devices, parser->device, "format", &names);
    AUTO_VECTOR struct buffer terms = {0};
    vector_for_each (name, &names)
        buffer_printf(&terms, "%s, ", *name);
    pmu_device_list(parser->devices, parser->device, "events", &names);
    AUTO_FREE char *near = suggest_names(term, &names);
    struct error *err = error_usage("%s has no event or term '%s'", parser->device->name, term);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "its terms are %sconfig, config1, config2, name and period",
                               buffer_text(&terms));
}

static struct error *set_term(struct term_parser *parser, const char *term, const char *text)
{
    if (text_equal(term, "name") && *text) {
        parser->label = arena_copy_text(&parser->devices->arena, text);
        return NULL;
    }
    const char *format = pmu_device_read(parser->devices, parser->device, "format", term);
    uint64_t value;
    uint64_t *word =
        text_equal(term, "period") ? &parser->period : find_word(&parser->encoding, term);
    if (!word && !format)
        return refuse_term(parser, term);
    if (!parse_integer(text, 10, &value))
        return error_usage("'%s' is not a value for %s; write one such as 60 or 0x3c", text, term);
    vector_for_each (missing, &parser->missing_terms)
        if (*missing && text_equal(*missing, term))
            *missing = NULL;
    if (!word)
        return place_bits(parser, term, format, value);
    *word = value;
    return NULL;
}

static struct error *expand_event(struct term_parser *parser, const char *event)
{
    struct pmu_devices *devices = parser->devices;
    char *rest = arena_copy_text(&devices->arena,
                                 pmu_device_read(devices, parser->device, "events", event) ?: "");
    for (char *value; (value = strsep(&rest, ","));) {
        const char *term = strsep(&value, "=");
        if (value && text_equal(value, "?"))
            vector_push(&parser->missing_terms, term);
        else
            TRY(set_term(parser, term, value ?: "1"));
    }
    const char *scale = pmu_device_read(devices, parser->device, "events",
                                        arena_format(&devices->arena, "%s.scale", event));
    const char *unit = pmu_device_read(devices, parser->device, "events",
                                       arena_format(&devices->arena, "%s.unit", event));
    if (scale)
        parser->description = arena_format(&devices->arena, "Each event is %g %s",
                                           strtod(scale, NULL), unit ?: "of its unit");
    return NULL;
}

// A term without a value is an event, a raw code, or a flag.
static struct error *parse_bare_term(struct term_parser *parser, const char *term)
{
    const char *event = find_event(parser->devices, parser->device, term);
    parser->event = event ?: arena_copy_text(&parser->devices->arena, term);
    if (event)
        return expand_event(parser, event);
    uint64_t code;
    if (*term == 'r' && parse_integer(term + 1, 16, &code)) {
        parser->encoding.config = code;
        return NULL;
    }
    if (!parser->device->is_core)
        return set_term(parser, term, "1");

    struct pmu_event generic = {0};
    generic_names_find(parser->devices, term, &generic);
    bool found = false;
    vector_for_each (encoding, &generic.encodings) {
        if (encoding->pmu == parser->device->name) {
            parser->encoding = *encoding;
            found = true;
        }
    }
    vector_deinit(&generic.encodings);
    return found ? NULL : set_term(parser, term, "1");
}

// Adds the encoding of `terms` on `device`.
static struct error *add_terms(struct pmu_devices *devices, const struct pmu_device *device,
                               const char *terms, struct pmu_event *event)
{
    CLEANUP(term_parser_deinit)
    struct term_parser parser = {devices, device, pmu_device_encoding(device)};
    AUTO_FREE char *copy = text_copy(terms);
    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *term = strsep(&value, "=");
        term += strspn(term, " ");
        if (!*term)
            return error_usage("a term is missing; write one such as cpu/event=0x3c,umask=0/");
        TRY(value ? set_term(&parser, term, value) : parse_bare_term(&parser, term));
        parser.bit_terms += !text_equal(term, "name") && !text_equal(term, "period");
    }
    vector_for_each (missing, &parser.missing_terms)
        if (*missing)
            return error_usage("it needs a value for %s; write %s/%s,%s=N/", *missing, device->name,
                               terms, *missing);

    event->origin = "sysfs";
    event->unit = "events";
    if (device->is_core) {
        pmu_event_start_hardware(event, "sysfs");
        // Another term, such as inv, can make a rare event a frequent one.
        if (parser.event && parser.bit_terms == 1)
            event->default_interval = generic_names_interval(devices, parser.event);
        event->default_interval = parser.period ?: event->default_interval;
    }
    event->name = parser.label ?: event->name;
    event->description = parser.description;
    event->cannot_exclude = !device->is_core;
    event->cpu_wide_only = device->cpu_wide_only;
    event->raw_code = parser.encoding.config;
    event->has_raw_code = parser.encoding.type == device->type;
    vector_push(&event->encodings, parser.encoding);
    return parser.period ? pmu_event_check_interval(event, parser.period) : NULL;
}

bool sysfs_encode_event(struct pmu_devices *devices, const struct pmu_device *device,
                        const char *event, struct pmu_encoding *ret)
{
    CLEANUP(term_parser_deinit)
    struct term_parser parser = {devices, device, pmu_device_encoding(device)};
    if (!pmu_device_read(devices, device, "events", event))
        return false;
    struct error *err = expand_event(&parser, event);
    bool encoded = !err;
    if (encoded)
        *ret = parser.encoding;
    error_destroy(err);
    return encoded;
}

// An event alone means that of every kind of core that has it, or else of the one PMU that does.
static struct error *find_lone_event(struct pmu_devices *devices, const char *name,
                                     struct pmu_event *event)
{
    vector_for_each (kind, &devices->kinds)
        if (kind->device && find_event(devices, kind->device, name))
            TRY(add_terms(devices, kind->device, name, event));
    if (event->origin)
        return NULL;
    const struct pmu_device *owner = NULL;
    vector_for_each (device, &devices->all) {
        if (!find_event(devices, device, name))
            continue;
        if (owner)
            return error_usage("several PMUs have it; name one, such as %s/%s/", owner->name, name);
        owner = device;
    }
    return owner ? add_terms(devices, owner, name, event) : NULL;
}

// Whether many machines have this PMU, so that its name is not a typo on one that lacks it.
static bool is_common_pmu(const char *name)
{
    return text_is_among(name, "cpu cpu_core cpu_atom msr power") ||
           text_starts_with(name, "armv8_") || text_starts_with(name, "armv9_");
}

static struct error *miss_device(struct pmu_devices *devices, const char *pmu,
                                 struct pmu_event *event)
{
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (device, &devices->all)
        vector_push(&names, device->name);
    AUTO_FREE char *near = suggest_names(pmu, &names);
    AUTO_FREE char *advice =
        near ? text_format("did you mean %s?", near) : text_copy("see kerntide sources");
    if (!is_common_pmu(pmu))
        return error_usage("this machine has no PMU named %s; %s", pmu, advice);
    pmu_event_start_hardware(event, "sysfs");
    if (pmu_devices_have_core(devices) || !strchr("ca", tolower((unsigned char)*pmu)))
        event->absence =
            arena_format(&devices->arena, "this machine has no PMU named %s; %s", pmu, advice);
    return NULL;
}

struct error *sysfs_names_find(struct pmu_devices *devices, const char *name,
                               struct pmu_event *event)
{
    AUTO_FREE char *copy = text_copy(name);
    char *rest = copy;
    const char *pmu = strsep(&rest, "/"), *terms = strsep(&rest, "/");
    if (!terms)
        return find_lone_event(devices, name, event);
    if (rest && *rest)
        return error_usage("'%s' is not a modifier; choose from u, k and p", rest);

    const struct pmu_device *device = pmu_devices_find(devices, pmu);
    if (device)
        return add_terms(devices, device, terms, event);
    if (strcasecmp(pmu, "cpu") != 0 || !pmu_devices_have_core(devices))
        return miss_device(devices, pmu, event);
    vector_for_each (kind, &devices->kinds)
        TRY(add_terms(devices, kind->device, terms, event));
    return NULL;
}

void sysfs_names_list(struct pmu_devices *devices, struct text_vector *ret)
{
    vector_for_each (device, &devices->all) {
        AUTO_VECTOR struct text_vector events = {0};
        pmu_device_list(devices, device, "events", &events);
        vector_for_each (event, &events)
            vector_push(ret, arena_format(&devices->arena, "%s/%s/", device->name, *event));
    }
}
