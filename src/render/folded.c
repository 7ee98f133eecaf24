#include "render/folded.h"

#include <inttypes.h>

#include "render/escape.h"

static uint64_t count_of(const struct call_tree *tree, struct weight self,
                         const struct model_source *source)
{
    if (source && source->kind == KIND_WAITS)
        return (self.value + NS_PER_US / 2) / NS_PER_US;
    bool is_timer = source && source->is_timer && !(source->flags & SOURCE_FOLLOWER);
    uint64_t period_ns = is_timer ? source->period : 0;
    // Time that was not sampled counts as the samples that it would have had.
    if (period_ns && !self.samples)
        return (self.value + period_ns / 2) / period_ns;
    // A source that takes no samples of its own has only its counts to give.
    return tree->nodes.items[0].total.samples ? self.samples : self.value;
}

void render_folded(const struct call_tree *tree, const char *root,
                   const struct model_source *source, FILE *out)
{
    AUTO_VECTOR struct buffer path = {0};
    AUTO_VECTOR VECTOR(size_t) lengths = {0}; // The path's length, by depth.
    if (root)
        append_folded_frame(&path, root);
    vector_push(&lengths, path.count);
    size_t depth = 0;
    for (uint32_t index = 0; (index = call_tree_next(tree, index, true, &depth));) {
        const struct call_node *node = &tree->nodes.items[index];
        path.count = *vector_slot(&lengths, depth - 1);
        buffer_append_text(&path, depth > 1 || root ? ";" : "");
        append_folded_frame(&path, node->function);
        *vector_slot(&lengths, depth) = path.count;
        uint64_t count = count_of(tree, call_node_self(tree, node), source);
        if (count)
            fprintf(out, "%s %" PRIu64 "\n", buffer_text(&path), count);
    }
}
