#include "viewer/stacks/outline.h"

#include "base/memory.h"

enum {
    OF_TOTALS,
    OF_SELVES,
};

static struct weight self_of_node(const struct profile *profile, uint32_t node)
{
    const struct call_node *nodes = profile->shape->tree.nodes.items;
    struct weight self = profile->weights[node];
    for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling)
        weight_subtract(&self, profile->weights[child]);
    return self;
}

struct call {
    uint32_t node;
    uint32_t outer; // 1 plus the index of the nearest call above it, or 0.
};

struct calls VECTOR_OF(struct call);

// Finds the calls of the requested function that have a weight.
static void find_calls(const struct profile *profile, struct outline_request request,
                       struct calls *ret)
{
    const struct stack_shape *shape = profile->shape;
    AUTO_FREE bool *is_wanted = allocate(shape->symbols.count, sizeof(*is_wanted));
    for (size_t i = 1; i < shape->symbols.count; i++) {
        const struct call_symbol *symbol = &shape->symbols.items[i];
        is_wanted[i] = text_equal(symbol->function, request.function) &&
                       (!request.module || text_equal(symbol->module ?: "", request.module));
    }
    AUTO_FREE uint32_t *nearest = reallocate(NULL, shape->count, sizeof(*nearest));
    nearest[0] = 0;
    for (uint32_t node = 1; node < shape->count; node++) {
        nearest[node] = nearest[shape->parent[node]];
        if (!is_wanted[shape->symbol[node]] || !profile->weights[node].rows)
            continue;
        vector_push(ret, {node, nearest[node]});
        nearest[node] = (uint32_t)ret->count;
    }
}

static struct ascent *inverted_of(struct stack_shape *shape)
{
    if (shape->inverted)
        return shape->inverted;
    AUTO_FREE bool *is_leaf = allocate(shape->count, sizeof(*is_leaf));
    for (size_t i = 0; i < shape->row_count; i++)
        is_leaf[shape->node_of_row[i]] = true;
    struct id_vector leaves = {0};
    for (uint32_t node = 0; node < shape->count; node++)
        if (is_leaf[node])
            vector_push(&leaves, node);
    return shape->inverted = ascent_create(shape, &leaves);
}

// `selves` may be NULL.
static void set_out(struct outline *outline, struct ascent *ascent, const struct weight *totals,
                    const struct weight *selves)
{
    outline->ascent = ascent;
    outline->sources[OF_TOTALS] = totals;
    outline->sources[OF_SELVES] = selves;
    outline->sums[OF_TOTALS] = allocate(ascent->count + 1, sizeof(struct weight));
    outline->sums[OF_SELVES] = selves ? allocate(ascent->count + 1, sizeof(struct weight)) : NULL;
}

static void start_from_calls(struct outline *outline, const struct calls *calls)
{
    const struct profile *profile = outline->profile;
    struct id_vector nodes = {0};
    outline->claims = allocate(calls->count, sizeof(struct weight));
    outline->selves = allocate(calls->count, sizeof(struct weight));
    for (size_t i = 0; i < calls->count; i++) {
        const struct call *call = &calls->items[i];
        vector_push(&nodes, call->node);
        outline->selves[i] = self_of_node(profile, call->node);
        outline->claims[i] = profile->weights[call->node];
        if (call->outer)
            weight_subtract(&outline->claims[call->outer - 1], profile->weights[call->node]);
    }
    set_out(outline, ascent_create(profile->shape, &nodes), outline->claims, outline->selves);
    for (uint32_t i = 0; i < calls->count; i++)
        outline->ascent->origin[i] = i;
    outline->owns_ascent = true;
}

void outline_init(struct outline *outline, struct profile *profile, struct outline_request request)
{
    *outline = (struct outline){profile, .version = UINT64_MAX};
    AUTO_VECTOR struct calls calls = {0};
    if (request.function)
        find_calls(profile, request, &calls);
    else
        vector_push(&outline->roots, 0);
    if (request.is_upward && request.function) {
        start_from_calls(outline, &calls);
        outline_children(outline, 0, &outline->roots);
    } else if (request.is_upward) {
        set_out(outline, inverted_of(profile->shape), profile->weights, NULL);
    } else {
        vector_for_each (call, &calls)
            if (!call->outer)
                vector_push(&outline->roots, call->node);
    }
}

void outline_deinit(struct outline *outline)
{
    if (outline->owns_ascent)
        ascent_destroy(outline->ascent);
    void *columns[] = {outline->claims, outline->selves, outline->sums[0], outline->sums[1]};
    for (size_t i = 0; i < ARRAY_COUNT(columns); i++)
        free(columns[i]);
    vector_deinit(&outline->roots);
    profile_release(outline->profile);
}

static void add_up(struct outline *outline, struct route route)
{
    const struct ascent *ascent = outline->ascent;
    for (size_t i = 0; i < ARRAY_COUNT(outline->sums) && outline->sources[i]; i++) {
        struct weight *sums = outline->sums[i];
        struct weight sum = sums[route.start];
        for (uint32_t at = route.start; at < route.end; at++) {
            weight_add(&sum, outline->sources[i][ascent->origin[at]]);
            sums[at + 1] = sum;
        }
    }
    outline->version = ascent->version;
}

static struct weight weigh_route(struct outline *outline, uint32_t index, size_t which)
{
    const struct ascent *ascent = outline->ascent;
    const struct route *routes = ascent->routes.items;
    // Outlines that share an ascent go down it in step, so each is at most one change behind.
    if (outline->version != ascent->version)
        add_up(outline, routes[outline->version + 1 == ascent->version ? ascent->last_changed : 0]);
    const struct weight *sums = outline->sums[outline->sources[which] ? which : OF_TOTALS];
    struct weight weight = sums[routes[index].end];
    weight_subtract(&weight, sums[routes[index].start]);
    return weight;
}

const struct call_symbol *outline_symbol(const struct outline *outline, uint32_t part)
{
    const struct stack_shape *shape = outline->profile->shape;
    uint32_t symbol =
        outline->ascent ? outline->ascent->routes.items[part].symbol : shape->symbol[part];
    return &shape->symbols.items[symbol];
}

struct weight outline_total(struct outline *outline, uint32_t part)
{
    return outline->ascent ? weigh_route(outline, part, OF_TOTALS)
                           : outline->profile->weights[part];
}

struct weight outline_self(struct outline *outline, uint32_t part)
{
    return outline->ascent ? weigh_route(outline, part, OF_SELVES)
                           : self_of_node(outline->profile, part);
}

void outline_children(struct outline *outline, uint32_t part, struct id_vector *ret)
{
    struct ascent *ascent = outline->ascent;
    if (!ascent) {
        const struct call_node *nodes = outline->profile->shape->tree.nodes.items;
        for (uint32_t child = nodes[part].first_child; child; child = nodes[child].next_sibling)
            if (outline->profile->weights[child].rows)
                vector_push(ret, child);
        return;
    }
    if (!ascent->routes.items[part].first_onward)
        ascent_divide(ascent, part);
    struct route route = ascent->routes.items[part];
    for (uint32_t i = 0; i < route.onward_count; i++)
        if (outline_total(outline, route.first_onward + i).rows)
            vector_push(ret, route.first_onward + i);
}
