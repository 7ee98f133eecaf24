#include "serve/metric_name.h"

#include <ctype.h>
#include <xxhash.h>

#include "base/arena.h"
#include "base/bytes.h"
#include "base/numbers.h"
#include "base/text.h"

#define PREFIX "kerntide"
#define SECONDS "_seconds"
#define BYTES "_bytes"

static const struct unit {
    const char *words, *base;
    double scale;
} units[] = {
    {"seconds secs sec", SECONDS, 1},
    {"milliseconds millis msec ms", SECONDS, 1e-3},
    {"microseconds usec us", SECONDS, 1e-6},
    {"nanoseconds nsec ns", SECONDS, 1e-9},
    {"minutes", SECONDS, 60},
    {"hours", SECONDS, 3600},
    {"days", SECONDS, 86400},
    {"bytes", BYTES, 1},
    {"bits", BYTES, 0.125},
    {"kilobytes kbytes kib kb", BYTES, KIB},
    {"megabytes mbytes mib mb", BYTES, MIB},
    {"gigabytes gbytes gib gb", BYTES, GIB},
};

static bool is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *found = words; (found = strstr(found, word)); found++)
        if ((found == words || found[-1] == ' ') && (!found[length] || found[length] == ' '))
            return true;
    return false;
}

// Prometheus' linter takes these for a type, or for a unit that is abbreviated or not a base one.
static bool is_reserved(const char *word)
{
    static const char *const bases[] = {"amperes", "bytes",  "celsius", "grams",   "joules",
                                        "kelvin",  "meters", "metres",  "seconds", "volts"};
    static const char others[] = "minutes hours days weeks kelvins fahrenheit rankine inches yards "
                                 "miles bits calories pounds ounces";
    static const char *const prefixes[] = {"pico", "nano",  "micro", "milli", "centi", "deci",
                                           "deca", "hecto", "kilo",  "kibi",  "mega",  "mibi",
                                           "giga", "gibi",  "tera",  "tebi",  "peta",  "pebi"};
    for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++) {
        if (!text_starts_with(word, prefixes[i]) || !word[strlen(prefixes[i])])
            continue;
        const char *rest = word + strlen(prefixes[i]);
        for (size_t base = 0; base < ARRAY_COUNT(bases); base++)
            if (text_equal(rest, bases[base]))
                return true;
        if (is_one_of(rest, others))
            return true;
    }
    return is_one_of(word, others) ||
           is_one_of(word, "counter gauge histogram summary s ms us ns sec b kb mb gb tb pb m h d");
}

// Returns whether letters were lost.
static bool split_words(const char *text, struct arena *arena, struct text_vector *words)
{
    bool lost = false;
    for (const char *start = text; *start;) {
        size_t length = 0;
        while (isascii(start[length]) && isalnum((unsigned char)start[length]))
            length++;
        char *word = text_to_lower_case(arena_format(arena, "%.*s", (int)length, start));
        if (length || *start == '%')
            vector_push(words, length ? word : "percent");
        lost |= !isascii(*start);
        start += length ?: 1;
    }
    return lost;
}

static void remove_word(struct text_vector *words, size_t index)
{
    memmove(words->items + index, words->items + index + 1,
            (--words->count - index) * sizeof(*words->items));
}

// Prometheus is given the count or the time that a rate or a percentage is made from.
static void drop_formula_words(struct text_vector *words, enum counter_formula formula)
{
    if (formula == COUNTER_RATE && words->count > 1 &&
        is_one_of(*vector_last(words), "s sec second")) {
        words->count--;
        words->count -= words->count > 1 && text_equal(*vector_last(words), "per");
    }
    bool is_percentage = formula == COUNTER_FRACTION || formula == COUNTER_SAMPLE_FRACTION ||
                         formula == COUNTER_TIMER || formula == COUNTER_INVERSE_TIMER;
    for (size_t i = words->count; is_percentage && i-- > 0;)
        if (is_one_of(words->items[i], "percent ratio"))
            remove_word(words, i);
}

// Values that have a unit are in the base one already. Others have it only in their name.
static void take_unit(struct metric_name *name, struct text_vector *words, enum counter_unit known)
{
    name->unit = known == COUNTER_UNIT_SECONDS ? SECONDS : known == COUNTER_UNIT_BYTES ? BYTES : "";
    for (size_t i = words->count; i-- > 0;) {
        for (const struct unit *unit = units; unit < units + ARRAY_COUNT(units); unit++) {
            // "US" in "US Orders" is no unit, and "sec" in a gauge's "Bytes/sec" is not the only
            // one.
            bool is_doubtful = !known &&
                               (i + 1 < words->count || text_starts_with(words->items[i], "sec")) &&
                               !text_ends_with(words->items[i], "bytes");
            if (!is_one_of(words->items[i], unit->words) || is_doubtful ||
                (known && !text_equal(unit->base, name->unit)))
                continue;
            name->unit = unit->base;
            name->scale = known ? 1 : unit->scale;
            remove_word(words, i);
            return;
        }
    }
}

static enum metric_shape shape_of(enum counter_formula formula)
{
    if (formula == COUNTER_FRACTION)
        return METRIC_RATIO;
    if (formula == COUNTER_SAMPLE_FRACTION)
        return METRIC_COUNTER_PAIR;
    return counter_has_base(formula)        ? METRIC_SUMMARY
           : counter_is_cumulative(formula) ? METRIC_COUNTER
                                            : METRIC_GAUGE;
}

// A level that is itself a rate, such as a link's speed.
static void spell_out_rate(struct text_vector *words, const char *counter)
{
    const char *slash = strrchr(counter, '/');
    if (slash && words->count > 1 && (!strcasecmp(slash, "/sec") || !strcasecmp(slash, "/s"))) {
        *vector_last(words) = "per";
        vector_push(words, "second");
    }
}

// A reserved word is run together with its neighbour.
static void append_words(struct buffer *stem, const struct text_vector *words, bool *joins_next)
{
    vector_for_each (word, words) {
        bool is_first = stem->count == strlen(PREFIX), reserved = is_reserved(*word);
        buffer_printf(stem, "%s%s", *joins_next || (reserved && !is_first) ? "" : "_", *word);
        *joins_next = reserved && is_first;
        // Two may have made a third, as "m" and "s" do.
        const char *last = strrchr(buffer_text(stem), '_') + 1;
        if (!*joins_next && is_reserved(last))
            buffer_append_text(stem, "x");
    }
}

void metric_name_init(struct metric_name *name, const char *object,
                      const struct counter_definition *definition, bool is_tagged)
{
    *name =
        (struct metric_name){.unit = "_ratio", .shape = shape_of(definition->formula), .scale = 1};
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector object_words = {0}, words = {0};
    is_tagged |= split_words(object, &arena, &object_words);
    // An inverse timer counts the time that is not spent as its name says.
    if (definition->formula == COUNTER_INVERSE_TIMER)
        vector_push(&words, "not");
    is_tagged |= split_words(definition->name, &arena, &words) || !words.count;
    drop_formula_words(&words, definition->formula);
    bool is_counter = name->shape == METRIC_COUNTER || name->shape == METRIC_COUNTER_PAIR;
    if (is_counter && words.count > 1 && text_equal(*vector_last(&words), "total") &&
        !definition->unit)
        words.count--;
    size_t count = words.count;
    if (name->shape == METRIC_GAUGE)
        spell_out_rate(&words, definition->name);
    if (name->shape != METRIC_RATIO && words.count == count)
        take_unit(name, &words, definition->unit);
    else if (name->shape != METRIC_RATIO)
        name->unit = "";

    struct buffer stem = {0};
    bool joins_next = false;
    buffer_append_text(&stem, PREFIX);
    append_words(&stem, &object_words, &joins_next);
    append_words(&stem, &words, &joins_next);
    if (joins_next)
        buffer_append_text(&stem, "x");
    const char *last = strrchr(buffer_text(&stem), '_');
    if (is_tagged) {
        const char *whole =
            arena_format(&arena, "%s\\%s\\%d", object, definition->name, definition->formula);
        buffer_printf(&stem, "_%08x", (unsigned)XXH32(whole, strlen(whole), 0));
    } else if (!is_counter && !*name->unit && last &&
               is_one_of(last + 1, "total count sum bucket")) {
        // Prometheus takes those endings to mean a metric of another type.
        buffer_append_text(&stem, "_value");
    }
    name->stem = buffer_text(&stem);
}

void metric_name_deinit(struct metric_name *name)
{
    free(take_pointer(name->stem));
}
