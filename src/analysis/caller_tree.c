// Each call of the function is followed up to its root. In a recursion, thousands of such paths
// begin with the same thousands of steps. So each path leaves a hash of its beginning at regular
// steps, and the next one finds by bisection how much of its way has been walked before.
#include "analysis/caller_tree.h"

#include "base/memory.h"
#include "model/deep_stacks.h"

#define STRIDE 32
// Paths up to this length are simply walked.
#define SHORT_PATH 256
#define MIN_CUT_DEPTH 32
#define NODE_ALLOWANCE 1000000
#define NODES_FOR_EACH_TOP_DOWN 4

// Two polynomial hashes, modulo a prime.
#define HASH_MODULUS UINT64_C(4294967291)
static const uint32_t hash_bases[2] = {0x9e3779b1, 0x85ebca77};

struct path_hash {
    uint32_t lanes[2];
};

// A call of the function in the top-down tree, with the weight for which it is the innermost call.
struct origin {
    uint32_t node;
    struct weight self, total;
};

struct ancestry {
    uint32_t jump; // A skew-binary jump pointer, for finding any ancestor in O(log n) steps.
    struct path_hash hash; // Of the path from the root.
};

struct caller_walk {
    const struct call_node *nodes; // Top-down.
    VECTOR(struct origin) origins;
    uint32_t *depths;
    uint32_t deepest;                // Of the origins.
    struct ancestry *ancestry;       // NULL if all paths are short.
    VECTOR(struct path_hash) powers; // Of the bases, for each multiple of the stride.
    struct id_map walked;            // By a path's length and hash, the node that it leads to.
};

static void caller_walk_deinit(struct caller_walk *caller_walk)
{
    vector_deinit(&caller_walk->origins);
    free(caller_walk->depths);
    free(caller_walk->ancestry);
    vector_deinit(&caller_walk->powers);
    id_map_deinit(&caller_walk->walked);
}

static bool is_call_of(const struct model *model, struct callee callee,
                       const struct call_node *node)
{
    if (callee.module && node->module != callee.module)
        return false;
    vector_for_each (id, callee.functions)
        if (model->functions.items[*id].name == node->function)
            return true;
    return false;
}

static void find_origins(struct caller_walk *caller_walk, const struct call_tree *top_down,
                         const struct model *model, struct callee callee)
{
    const struct call_node *nodes = caller_walk->nodes;
    caller_walk->depths = allocate(top_down->nodes.count, sizeof(*caller_walk->depths));
    for (size_t index = 1; index < top_down->nodes.count; index++)
        caller_walk->depths[index] = caller_walk->depths[nodes[index].parent] + 1;
    // For each node, the weight below it that has not met the function yet, on the way up.
    AUTO_FREE struct weight *unclaimed = allocate(top_down->nodes.count, sizeof(*unclaimed));
    for (uint32_t index = (uint32_t)top_down->nodes.count - 1; index > 0; index--) {
        struct weight self = call_node_self(top_down, &nodes[index]);
        weight_add(&unclaimed[index], self);
        if (!is_call_of(model, callee, &nodes[index])) {
            weight_add(&unclaimed[nodes[index].parent], unclaimed[index]);
        } else if (unclaimed[index].rows) {
            vector_push(&caller_walk->origins, {index, self, unclaimed[index]});
            caller_walk->deepest = maximum(caller_walk->deepest, caller_walk->depths[index]);
        }
    }
}

static struct path_hash extend_hash(struct path_hash hash, uint32_t symbol)
{
    for (size_t i = 0; i < ARRAY_COUNT(hash.lanes); i++)
        hash.lanes[i] =
            (uint32_t)(((uint64_t)hash.lanes[i] * hash_bases[i] + symbol) % HASH_MODULUS);
    return hash;
}

static void find_ancestry(struct caller_walk *caller_walk, size_t node_count)
{
    struct ancestry *all = caller_walk->ancestry = allocate(node_count, sizeof(*all));
    const uint32_t *depths = caller_walk->depths;
    CLEANUP(id_map_deinit) struct id_map modules = {0}, symbols = {0};
    for (size_t index = 1; index < node_count; index++) {
        const struct call_node *node = &caller_walk->nodes[index];
        uint32_t parent = node->parent, first = all[parent].jump, second = all[first].jump;
        bool joins = depths[parent] - depths[first] == depths[first] - depths[second];
        uint32_t module = id_map_number(&modules, node->inlined, (uintptr_t)node->module);
        all[index] = (struct ancestry){
            joins ? second : parent,
            extend_hash(all[parent].hash,
                        id_map_number(&symbols, module, (uintptr_t)node->function))};
    }
    struct path_hash power = {{1, 1}};
    for (uint32_t length = 0; length <= caller_walk->deepest;
         length++, power = extend_hash(power, 0))
        if (length % STRIDE == 0)
            vector_push(&caller_walk->powers, power);
}

static uint32_t ancestor_of(const struct caller_walk *caller_walk, uint32_t node, uint32_t steps)
{
    for (uint32_t depth = caller_walk->depths[node] - steps; caller_walk->depths[node] > depth;) {
        uint32_t jump = caller_walk->ancestry[node].jump;
        node = caller_walk->depths[jump] >= depth ? jump : caller_walk->nodes[node].parent;
    }
    return node;
}

// Hashes the path from `node` to just below `above`. Its length must be a multiple of STRIDE.
static uint64_t hash_between(const struct caller_walk *caller_walk, uint32_t node, uint32_t above)
{
    struct path_hash power =
        caller_walk->powers
            .items[(caller_walk->depths[node] - caller_walk->depths[above]) / STRIDE];
    uint64_t key = 0;
    for (size_t i = 0; i < ARRAY_COUNT(power.lanes); i++) {
        uint64_t rest =
            (uint64_t)caller_walk->ancestry[above].hash.lanes[i] * power.lanes[i] % HASH_MODULUS;
        key = key << 32 |
              (caller_walk->ancestry[node].hash.lanes[i] + HASH_MODULUS - rest) % HASH_MODULUS;
    }
    return key;
}

// Returns the node of `tree` to which `length` steps up from `origin` lead.
static uint32_t add_path(struct caller_walk *caller_walk, struct call_tree *tree, uint32_t origin,
                         uint32_t length)
{
    bool is_long = length > SHORT_PATH;
    uint32_t strides = 0, up = origin, reached = 0;
    for (uint32_t most = is_long ? length / STRIDE : 0; strides < most;) {
        uint32_t middle = (strides + most + 1) / 2;
        uint32_t above = ancestor_of(caller_walk, up, (middle - strides) * STRIDE);
        uint32_t known =
            id_map_get(&caller_walk->walked, middle, hash_between(caller_walk, origin, above));
        if (known) {
            strides = middle;
            up = above;
            reached = known;
        } else {
            most = middle - 1;
        }
    }
    for (uint32_t step = strides * STRIDE; step < length;) {
        const struct call_node *node = &caller_walk->nodes[up];
        reached = call_tree_child(tree, reached, node->function, node->module, node->inlined);
        up = node->parent;
        if (++step % STRIDE == 0 && is_long)
            *id_map_slot(&caller_walk->walked, step / STRIDE,
                         hash_between(caller_walk, origin, up)) = reached;
    }
    return reached;
}

// Builds the tree, with each path's weight at its last node. False if it outgrows `max_nodes`.
static bool grow(struct caller_walk *caller_walk, struct call_tree *tree, uint32_t max_depth,
                 uint64_t max_nodes)
{
    *tree = (struct call_tree){0};
    vector_slot(&tree->nodes, 0);
    id_map_deinit(&caller_walk->walked);
    caller_walk->walked = (struct id_map){0};
    vector_for_each (origin, &caller_walk->origins) {
        uint32_t end = add_path(caller_walk, tree, origin->node,
                                minimum(caller_walk->depths[origin->node], max_depth));
        call_tree_add_self(tree, &tree->nodes.items[end], origin->self);
        weight_add(&tree->nodes.items[end].total, origin->total);
        if (tree->nodes.count > max_nodes)
            return false;
    }
    return true;
}

void caller_tree_init(struct call_tree *tree, const struct call_tree *top_down,
                      const struct model *model, struct callee callee, uint32_t *max_depth)
{
    CLEANUP(caller_walk_deinit) struct caller_walk caller_walk = {top_down->nodes.items};
    find_origins(&caller_walk, top_down, model, callee);
    if (caller_walk.deepest > SHORT_PATH)
        find_ancestry(&caller_walk, top_down->nodes.count);
    uint64_t max_nodes = NODE_ALLOWANCE + NODES_FOR_EACH_TOP_DOWN * (uint64_t)top_down->nodes.count;
    bool may_cut = !*max_depth && caller_walk.deepest > DEEP_STACK_FRAMES;
    *max_depth = *max_depth ?: UINT32_MAX;
    if (!grow(&caller_walk, tree, *max_depth, may_cut ? max_nodes : UINT64_MAX)) {
        call_tree_deinit(tree);
        *max_depth =
            (uint32_t)maximum(max_nodes / caller_walk.origins.count, (uint64_t)MIN_CUT_DEPTH);
        grow(&caller_walk, tree, *max_depth, UINT64_MAX);
    }
    for (size_t index = tree->nodes.count - 1; index > 0; index--) {
        const struct call_node *node = &tree->nodes.items[index];
        struct call_node *parent = &tree->nodes.items[node->parent];
        if (node->parent) {
            call_tree_add_self(tree, parent, call_node_self(tree, node));
            weight_add(&parent->total, node->total);
        }
    }
    call_tree_link_heaviest_first(tree);
}
