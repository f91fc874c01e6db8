#include "client/profctl/analysis/diff/diff.h"

#include "client/profctl/analysis/diff/measure.h"
#include "client/profctl/analysis/diff/named.h"
#include "client/profctl/analysis/diff/side_tree.h"

static void mark_all_blocked_time(StackTree *tree) {
    for (guint i = 1; i < tree->stacks->len; i++) {
        TreeStack *stack = tree->stacks->pdata[i];
        stack->self.idle = tree_blocked(stack->self);
        stack->total.idle = tree_blocked(stack->total);
    }
    for (guint i = 0; i < tree->functions->len; i++) {
        TreeFunction *function = tree->functions->pdata[i];
        function->self.idle = tree_blocked(function->self);
        function->total.idle = tree_blocked(function->total);
    }
}

StackTree *diff_read_tree(const Diff *diff, const Side *side, const SideRun *run) {
    StackTree *tree = side_tree_read(side, run);
    if (diff->criteria.time == COMPARED_CPU)
        mark_all_blocked_time(tree);
    else
        agreed_idle_mark(diff->idle, tree);
    return tree;
}

static Profile *load_profile(const Diff *diff, const Side *side, const SideRun *run) {
    g_autoptr(StackTree) tree = diff_read_tree(diff, side, run);
    Recording recording = {run->sample_ns, run->overhead_ns, run->metric.name != NULL};
    Profile *profile = measure(tree, recording, diff->criteria.metric, diff->hooks_only);
    profile->filters = run->filters;
    profile->idle_ns = (double)stack_tree_root(tree)->total.idle;
    if (side->is_per_second)
        profile_make_per_second(profile, run->seconds);
    return profile;
}

static bool check_units(const Side sides[2], GError **error) {
    const SideRun *first = &g_array_index(sides[0].runs, SideRun, 0);
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++) {
            const SideRun *run = &g_array_index(side->runs, SideRun, i);
            if (run->metric.unit != first->metric.unit)
                return fail(error, "run %ld is in %s and run %ld in %s; import with --clock-rate to compare times",
                            first->id, first->metric.unit ? first->metric.unit : "nanoseconds", run->id,
                            run->metric.unit ? run->metric.unit : "nanoseconds");
        }
    return true;
}

static bool find_sides(Diff *diff, const Origin origins[2], GError **error) {
    Side *sides = diff->sides;
    for (int i = 0; i < 2; i++) {
        side_clear(&sides[i]);
        if (!side_find(&sides[i], origins[i].database, origins[i].runs, diff->criteria.metric, diff->criteria.time,
                       error))
            return false;
        sides[i].is_per_second |= origins[i].is_window;
        sides[i].name = origins[i].name ? origins[i].name : sides[i].name;
    }
    return diff->criteria.metric == METRIC_CALLS || diff->criteria.metric == METRIC_NAMED || check_units(sides, error);
}

static bool load_times_or_calls(Diff *diff, GError **error) {
    Side *sides = diff->sides;
    sides[0].is_per_second = sides[1].is_per_second = sides[0].is_per_second || sides[1].is_per_second;
    if (sides[0].is_per_second && !sides_check_durations(sides, error))
        return false;
    if (diff->criteria.metric != METRIC_CALLS && diff->criteria.time == COMPARED_WORK)
        diff->idle = agreed_idle_find(sides);
    for (const Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++)
            diff->hooks_only |= g_array_index(side->runs, SideRun, i).sample_ns == 0;
    for (Side *side = sides; side < sides + 2; side++) {
        side->profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
        for (guint i = 0; i < side->runs->len; i++)
            g_ptr_array_add(side->profiles, load_profile(diff, side, &g_array_index(side->runs, SideRun, i)));
        if (!database_check(side->database, error))
            return false;
    }
    return true;
}

void diff_choose_metric(Criteria *criteria, const char *name) {
    static const char *const names[] = {
        [METRIC_SELF] = "self", [METRIC_TOTAL] = "total", [METRIC_CALLS] = "calls", [METRIC_NAMED] = NULL};
    criteria->metric = METRIC_SELF;
    criteria->metric_name = name;
    if (g_strcmp0(name, "cpu") == 0)
        criteria->time = COMPARED_CPU;
    else if (name && !g_str_equal(name, "time"))
        while (names[criteria->metric] && !g_str_equal(names[criteria->metric], name))
            criteria->metric++;
}

bool diff_load(Diff *diff, const Origin origins[2], const Criteria *criteria, GError **error) {
    diff->criteria = *criteria;
    if (criteria->falls_back_to_calls && criteria->metric == METRIC_SELF && !find_sides(diff, origins, NULL))
        diff->criteria.metric = METRIC_CALLS;
    Side *sides = diff->sides;
    if (!find_sides(diff, origins, error) ||
        !(criteria->metric == METRIC_NAMED ? named_load(sides, criteria->metric_name, error)
                                           : load_times_or_calls(diff, error)))
        return false;
    diff->changes = compare(sides[0].profiles, sides[1].profiles, &diff->criteria);
    for (Side *side = sides; side < sides + 2; side++)
        for (guint i = 0; i < side->runs->len; i++)
            g_array_index(side->runs, SideRun, i).is_left_out =
                ((const Profile *)side->profiles->pdata[i])->is_left_out;
    return true;
}

void diff_clear(Diff *diff) {
    side_clear(&diff->sides[0]);
    side_clear(&diff->sides[1]);
    g_clear_pointer(&diff->changes, g_array_unref);
    g_clear_pointer(&diff->idle, agreed_idle_free);
}
