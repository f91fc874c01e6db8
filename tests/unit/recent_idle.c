#include "client/profctl/analysis/live/recent_idle.h"

#include "client/profctl/analysis/idle/idle.h"

#include <criterion/criterion.h>

enum { MAIN = 1, WAITER, SLEEP };

/* main;waiter;sleep, of which the last two have been blocked for these times. */
static StackTree *marked_tree(int64_t in_waiter, int64_t in_sleep, bool is_idle) {
    StackTree *tree = stack_tree_new();
    const int64_t times[] = {[WAITER] = in_waiter, [SLEEP] = in_sleep};
    TreeStack *stack = stack_tree_root(tree);
    for (int id = MAIN; id <= SLEEP; id++) {
        TreeTime self = {.wall = times[id], .wait = times[id]};
        TreeFunction *function = stack_tree_add_function(tree, (TreeFunction){.id = id, .name = "f", .self = self});
        self.idle = is_idle ? times[id] : 0;
        stack = stack_tree_add_stack(tree, stack, (TreeStack){.id = 10 + id, .function = function, .self = self});
    }
    idle_add_up(tree);
    return tree;
}

Test(recent_idle, a_stack_that_turns_out_to_be_idle_does_not_bring_its_past) {
    g_autoptr(StackTree) before = marked_tree(0, 900, false);
    g_autoptr(StackTree) after = marked_tree(0, 1000, true);
    g_autoptr(BlockedTimes) earlier = blocked_times_of(before);
    g_autoptr(StackTree) recent = recent_idle(after, earlier);
    cr_assert_eq(stack_tree_function(recent, SLEEP)->self.idle, 100);
    cr_assert_eq(stack_tree_function(recent, MAIN)->total.idle, 100);
}

Test(recent_idle, a_wait_that_moves_to_a_callee_is_not_new_to_its_callers) {
    g_autoptr(StackTree) before = marked_tree(500, 0, true);
    g_autoptr(StackTree) after = marked_tree(20, 580, true);
    g_autoptr(BlockedTimes) earlier = blocked_times_of(before);
    g_autoptr(StackTree) recent = recent_idle(after, earlier);
    cr_assert_eq(stack_tree_function(recent, SLEEP)->self.idle, 580);
    cr_assert_eq(stack_tree_function(recent, WAITER)->total.idle, 100);
    cr_assert_eq(stack_tree_root(recent)->total.idle, 100);
}
