#include "daemon/ingest/detours.h"

/* Each mark is the number of the sample that last set it. */
typedef struct {
    uint32_t on_path_mark, path_node;
    uint32_t settled_mark;
} FunctionMarks;

typedef struct {
    const ActiveNodes *active;
    FunctionMarks *functions;
    uint32_t *visited_marks; /* by place */
    uint32_t mark;
    double time;
} Walk;

/* The first node met of each function is its outermost open call, which is where the sample's time belongs. */
static void settle(Walk *walk, uint32_t id) {
    const TreeNode *node = tree_node(walk->active->tree, id);
    FunctionMarks *function = &walk->functions[node->function];
    if (node->is_stand_in || function->settled_mark == walk->mark)
        return;
    function->settled_mark = walk->mark;
    if (function->on_path_mark == walk->mark) {
        EstimateNode *on_path = active_estimate(walk->active, function->path_node);
        if (function->path_node == id || !on_path->is_counted)
            return;
        on_path->call_total -= walk->time;
    }
    EstimateNode *outermost = active_estimate(walk->active, id);
    if (outermost->is_counted)
        outermost->call_total += walk->time;
}

static void walk_sample(Walk *walk, uint32_t context, const SampledDetour *detours, uint32_t count) {
    const Tree *tree = walk->active->tree;
    for (uint32_t id = context; id; id = tree_node(tree, id)->parent) {
        walk->functions[tree_node(tree, id)->function].on_path_mark = walk->mark;
        walk->functions[tree_node(tree, id)->function].path_node = id;
    }
    for (const SampledDetour *detour = detours; detour < detours + count && detours_is_sound(tree, detour); detour++) {
        for (uint32_t id = detour->caller_context; id && walk->visited_marks[walk->active->places[id]] != walk->mark;
             id = tree_node(tree, id)->parent) {
            walk->visited_marks[walk->active->places[id]] = walk->mark;
            settle(walk, id);
        }
        settle(walk, detour->node);
    }
}

void detours_credit_open_calls(const ActiveNodes *active, const SampleBatch *samples) {
    if (!samples->detours || samples->detours->len == 0)
        return;
    g_autofree FunctionMarks *functions = g_new0(FunctionMarks, active->tree->functions->len);
    g_autofree uint32_t *visited_marks = g_new0(uint32_t, active->ids->len);
    Walk walk = {.active = active, .functions = functions, .visited_marks = visited_marks};
    for (guint i = 0; i < samples->stays->len; i++) {
        const Sample *stay = &g_array_index(samples->stays, Sample, i);
        uint32_t context = wire_position_context(stay->position);
        if (!stay->detour_count || !tree_is_context(active->tree, context))
            continue;
        walk.mark++;
        walk.time = (double)(stay->moving_ns + stay->still_ns) * active_estimate(active, context)->time_per_sampled;
        walk_sample(&walk, context, &g_array_index(samples->detours, SampledDetour, stay->first_detour),
                    stay->detour_count);
    }
}
