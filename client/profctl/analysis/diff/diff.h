/* Diff: a whole comparison, read from the databases of its two sides. The terminal and the report both show it. */
#pragma once

#include "client/profctl/analysis/diff/agreed_idle.h"
#include "client/profctl/analysis/diff/compare.h"
#include "client/profctl/analysis/diff/origin.h"

typedef struct {
    Criteria criteria; /* with the metric that was really compared */
    Side sides[2];
    GArray *changes;  /* as compare() gives them; empty if the pattern matches nothing */
    AgreedIdle *idle; /* may be NULL */
    bool hooks_only;  /* as in measure(), since some run was not sampled */
} Diff;

/* Sets what to compare, from the text of --metric: self or time, total, calls, cpu, or the name of a metric. NULL is
 * self. It borrows the text. */
void diff_choose_metric(Criteria *criteria, const char *name);

/* Start with a zeroed Diff, and clear it also after an error. It borrows the origins' databases. */
bool diff_load(Diff *diff, const Origin origins[2], const Criteria *criteria, GError **error);
void diff_clear(Diff *diff);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, diff_clear)

/* The tree that a run's figures were taken from. The waiting that is not compared is its idle time. */
StackTree *diff_read_tree(const Diff *diff, const Side *side, const SideRun *run);
