#include "client/profctl/analysis/diff/stack_rates.h"

#include "client/profctl/analysis/diff/agreed_idle.h"
#include "client/profctl/analysis/diff/side_tree.h"

void stack_rates_add(JointTree *rates, const StackTree *run, int side, double seconds) {
    g_autofree TreeStack **matches = joint_tree_match(rates, run, true);
    for (guint i = 1; i < run->stacks->len; i++) {
        TreeTime self = ((const TreeStack *)run->stacks->pdata[i])->self;
        StackRate *rate = joint_tree_data(rates, matches[i]);
        rate->running[side] += (double)tree_cpu(self) / seconds;
        rate->preempted[side] += (double)self.preempted / seconds;
        rate->idle[side] += (double)self.idle / seconds;
        rate->blocked[side] += (double)(tree_blocked(self) - self.idle) / seconds;
    }
}

JointTree *stack_rates_read(const Side sides[2]) {
    g_autoptr(AgreedIdle) idle = agreed_idle_find(sides);
    JointTree *rates = joint_tree_new(sizeof(StackRate));
    for (int side = 0; side < 2; side++)
        for (guint i = 0; i < sides[side].runs->len; i++) {
            const SideRun *run = &g_array_index(sides[side].runs, SideRun, i);
            g_autoptr(StackTree) tree = side_tree_read(&sides[side], run);
            agreed_idle_mark(idle, tree);
            stack_rates_add(rates, tree, side, run->seconds * sides[side].runs->len);
        }
    return rates;
}
