#include "counters/definition.h"

#include "base/numbers.h"

static const struct {
    const char *name;
    bool is_cumulative, has_base;
} formulas[] = {
    [COUNTER_RAW] = {"raw"},
    [COUNTER_DELTA] = {"delta", .is_cumulative = true},
    [COUNTER_RATE] = {"rate", .is_cumulative = true},
    [COUNTER_FRACTION] = {"fraction", .has_base = true},
    [COUNTER_SAMPLE_FRACTION] = {"sample fraction", .is_cumulative = true, .has_base = true},
    [COUNTER_AVERAGE] = {"average", .is_cumulative = true, .has_base = true},
    [COUNTER_AVERAGE_TIMER] = {"average timer", .is_cumulative = true, .has_base = true},
    [COUNTER_ELAPSED] = {"elapsed"},
    [COUNTER_TIMER] = {"timer", .is_cumulative = true},
    [COUNTER_INVERSE_TIMER] = {"inverse timer", .is_cumulative = true},
};

bool counter_is_cumulative(enum counter_formula formula)
{
    return formulas[formula].is_cumulative;
}

bool counter_has_base(enum counter_formula formula)
{
    return formulas[formula].has_base;
}

const char *counter_formula_name(enum counter_formula formula)
{
    return formulas[formula].name;
}

static double in_unit(const struct counter_definition *definition, double value)
{
    return definition->unit == COUNTER_UNIT_SECONDS ? value / (double)NS_PER_SECOND : value;
}

static bool cook_level(const struct counter_definition *definition, const struct counter_raw *now,
                       double *ret)
{
    double value = (double)(int64_t)now->value;
    if (definition->formula == COUNTER_RAW)
        *ret = in_unit(definition, value);
    else if (definition->formula == COUNTER_FRACTION && (int64_t)now->base > 0)
        *ret = 100 * value / (double)now->base;
    else if (definition->formula == COUNTER_ELAPSED && now->base >= now->value)
        *ret = seconds(now->base - now->value);
    else
        return false;
    return true;
}

static bool cook_change(const struct counter_definition *definition, uint64_t value, uint64_t base,
                        uint64_t interval_ns, double *ret)
{
    double amount = in_unit(definition, (double)(int64_t)value),
           busy = percent_of(value, interval_ns);
    switch (definition->formula) {
    case COUNTER_RATE:
        *ret = interval_ns ? amount / seconds(interval_ns) : 0;
        return interval_ns;
    case COUNTER_SAMPLE_FRACTION:
        *ret = minimum(percent_of(value, base), 100.0);
        return base;
    case COUNTER_AVERAGE:
    case COUNTER_AVERAGE_TIMER:
        *ret = base ? amount / (double)base : 0;
        return true;
    case COUNTER_TIMER:
        *ret = definition->is_share ? minimum(busy, 100.0) : busy;
        return interval_ns;
    case COUNTER_INVERSE_TIMER:
        *ret = maximum(100 - busy, 0.0);
        return interval_ns;
    default:
        *ret = amount;
        return true;
    }
}

// Whether the value fell, by wrapping or by going below zero.
static bool fell(uint64_t before, uint64_t now)
{
    return now < before || now - before > INT64_MAX;
}

bool counter_went_back(const struct counter_definition *definition,
                       const struct counter_raw *before, const struct counter_raw *now)
{
    return (!definition->is_signed && fell(before->value, now->value)) ||
           (counter_has_base(definition->formula) && fell(before->base, now->base));
}

bool counter_cook(const struct counter_definition *definition, const struct counter_raw *before,
                  const struct counter_raw *now, uint64_t interval_ns, double *ret)
{
    if (now->presence != COUNTER_KNOWN)
        return false;
    double value;
    if (counter_is_cumulative(definition->formula)) {
        if (!before || before->presence != COUNTER_KNOWN ||
            counter_went_back(definition, before, now) ||
            !cook_change(definition, now->value - before->value, now->base - before->base,
                         interval_ns, &value))
            return false;
    } else if (!cook_level(definition, now, &value)) {
        return false;
    }
    *ret = value * (definition->scale ?: 1);
    return true;
}

void counter_in_units(const struct counter_definition *definition, const struct counter_raw *raw,
                      double *ret_value, double *ret_base)
{
    enum counter_formula formula = definition->formula;
    *ret_base = counter_has_base(formula) ? (double)raw->base : 0;
    if (formula == COUNTER_ELAPSED) {
        *ret_value = raw->base > raw->value ? seconds(raw->base - raw->value) : 0;
        return;
    }
    *ret_value = in_unit(definition, counter_is_cumulative(formula) && !definition->is_signed
                                         ? (double)raw->value
                                         : (double)(int64_t)raw->value);
    if (definition->unit == COUNTER_UNIT_NONE)
        *ret_value *= definition->scale ?: 1;
    // A fraction's base is the whole, in the unit of the part. An average's is a count.
    if (formula == COUNTER_FRACTION || formula == COUNTER_SAMPLE_FRACTION)
        *ret_base = in_unit(definition, *ret_base);
}
