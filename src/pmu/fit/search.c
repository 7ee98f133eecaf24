// Passes are found by Edmonds' matroid partitioning. A new item goes into the first pass with room.
// Failing that, it takes the place of another, which takes the place of a third, and so on until
// one finds room. If no such chain exists, no arrangement of these passes holds them all, and only
// then is a pass added.
#include "pmu/fit/search.h"

#include "base/id_map.h"
#include "base/memory.h"

#define NO_INDEX (~0U)

enum remembered {
    FITS = 1,
    DOES_NOT_FIT
};

void search_narrow_conflict(struct fit_test fit_test, struct id_vector *items)
{
    AUTO_VECTOR struct id_vector rest = {0};
    for (size_t left_out = items->count; left_out-- > 0;) {
        rest.count = 0;
        for (size_t i = 0; i < items->count; i++)
            if (i != left_out)
                vector_push(&rest, items->items[i]);
        if (rest.count && !fit_test.fits(fit_test.context, &rest)) {
            memcpy(items->items, rest.items, rest.count * sizeof(*rest.items));
            items->count = rest.count;
        }
    }
}

// Items are known here by their position in `items`.
struct partition {
    struct fit_test fit_test;
    const struct id_vector *items;
    size_t anchors;
    VECTOR(struct id_vector) passes;
    unsigned *pass_of;      // An index into `passes`, or NO_INDEX.
    unsigned *displaced_by; // During the search for a chain; NO_INDEX for one not reached.
    struct id_map verdicts; // By a set's fingerprint. A verdict can cost many system calls.
    struct id_vector candidate;
};

static void partition_deinit(struct partition *partition)
{
    vector_for_each (pass, &partition->passes)
        vector_deinit(pass);
    vector_deinit(&partition->passes);
    free(partition->pass_of);
    free(partition->displaced_by);
    id_map_deinit(&partition->verdicts);
    vector_deinit(&partition->candidate);
}

// Whether the pass would fit with one item more and one less. Either may be NO_INDEX.
static bool would_fit(struct partition *partition, const struct id_vector *pass, unsigned added,
                      unsigned removed)
{
    struct id_vector *candidate = &partition->candidate;
    candidate->count = 0;
    vector_for_each (member, pass)
        if (*member != removed)
            vector_push(candidate, partition->items->items[*member]);
    if (added != NO_INDEX)
        vector_push(candidate, partition->items->items[added]);
    uint64_t fingerprint = 0;
    vector_for_each (item, candidate)
        fingerprint += hash_integer(hash_integer(hash_integer(*item + UINT64_C(1))));
    uint32_t *verdict = id_map_slot(&partition->verdicts, (uint32_t)candidate->count, fingerprint);
    if (!*verdict)
        *verdict =
            partition->fit_test.fits(partition->fit_test.context, candidate) ? FITS : DOES_NOT_FIT;
    return *verdict == FITS;
}

// Puts `item` into the pass, or with NO_INDEX into none, and returns where it was.
static unsigned move(struct partition *partition, unsigned item, unsigned pass)
{
    unsigned old_pass = partition->pass_of[item];
    if (old_pass != NO_INDEX) {
        struct id_vector *members = &partition->passes.items[old_pass];
        vector_for_each (member, members)
            if (*member == item)
                *member = members->items[--members->count];
    }
    if (pass != NO_INDEX)
        vector_push(&partition->passes.items[pass], item);
    partition->pass_of[item] = pass;
    return old_pass;
}

// `last` goes to `pass`, whoever displaced it goes to where it was, and so on. In a matroid that
// always works. A hybrid CPU is not one, so the result is checked, and may be undone.
static bool follow_chain(struct partition *partition, unsigned last, unsigned pass)
{
    struct step {
        unsigned item, from, to;
    };
    AUTO_VECTOR VECTOR(struct step) moves = {0};
    for (unsigned item = last; pass != NO_INDEX; item = partition->displaced_by[item]) {
        vector_push(&moves, {item, move(partition, item, pass), pass});
        pass = vector_last(&moves)->from;
    }
    bool fits = true;
    vector_for_each (step, &moves)
        fits = fits && would_fit(partition, &partition->passes.items[step->to], NO_INDEX, NO_INDEX);
    if (!fits)
        vector_for_each (step, &moves)
            move(partition, step->item, step->from);
    return fits;
}

static bool find_room(struct partition *partition, unsigned item)
{
    for (unsigned pass = 0; pass < partition->passes.count; pass++)
        if (pass != partition->pass_of[item] &&
            would_fit(partition, &partition->passes.items[pass], item, NO_INDEX) &&
            follow_chain(partition, item, pass))
            return true;
    return false;
}

// Breadth first, as only a shortest chain is sure to work.
static bool make_room(struct partition *partition, unsigned new_item)
{
    memset(partition->displaced_by, 0xff, (new_item + 1) * sizeof(*partition->displaced_by));
    if (find_room(partition, new_item))
        return true;
    AUTO_VECTOR struct id_vector queue = {0};
    vector_push(&queue, new_item);
    for (size_t next = 0; next < queue.count; next++) {
        unsigned item = queue.items[next];
        for (unsigned other = new_item; other-- > partition->anchors;) {
            unsigned pass = partition->pass_of[other];
            if (pass == NO_INDEX || pass == partition->pass_of[item] ||
                partition->displaced_by[other] != NO_INDEX ||
                !would_fit(partition, &partition->passes.items[pass], item, other))
                continue;
            partition->displaced_by[other] = item;
            if (find_room(partition, other))
                return true;
            vector_push(&queue, other);
        }
    }
    return false;
}

unsigned search_passes(struct fit_test fit_test, const struct id_vector *items, size_t anchors,
                       unsigned *ret_passes)
{
    CLEANUP(partition_deinit) struct partition partition = {fit_test, items, anchors};
    partition.pass_of = allocate(items->count, sizeof(unsigned));
    partition.displaced_by = allocate(items->count, sizeof(unsigned));
    for (unsigned item = 0; item < items->count; item++) {
        partition.pass_of[item] = NO_INDEX;
        if (!would_fit(&partition, &(struct id_vector){0}, item, NO_INDEX) ||
            make_room(&partition, item))
            continue;
        vector_push(&partition.passes, {0});
        move(&partition, item, (unsigned)partition.passes.count - 1);
    }
    for (unsigned item = 0; item < items->count; item++)
        ret_passes[items->items[item]] =
            partition.pass_of[item] == NO_INDEX ? 0 : partition.pass_of[item] + 1;
    return (unsigned)partition.passes.count;
}
