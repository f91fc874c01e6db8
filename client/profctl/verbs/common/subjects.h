/* The questions that `profctl query` answers. */
#pragma once

#include "client/profctl/verbs/common/listing.h"

bool answer_top_functions(Question *question, GError **error);
bool answer_top_modules(Question *question, GError **error);
bool answer_top_commands(Question *question, GError **error);
bool answer_stacks(Question *question, GError **error);
bool answer_callers(Question *question, GError **error);
bool answer_callees(Question *question, GError **error);
bool answer_tree(Question *question, GError **error);
bool answer_threads(Question *question, GError **error);
bool answer_timeline(Question *question, GError **error);
bool answer_memory(Question *question, GError **error);
bool answer_memory_stacks(Question *question, GError **error);
bool answer_memory_lines(Question *question, GError **error);
bool answer_memory_sizes(Question *question, GError **error);
bool answer_memory_growth(Question *question, GError **error);
bool answer_memory_processes(Question *question, GError **error);
bool answer_latency(Question *question, GError **error);
bool answer_slow(Question *question, GError **error);
bool answer_locks(Question *question, GError **error);
bool answer_values(Question *question, GError **error);
bool answer_lines(Question *question, GError **error);
bool answer_metric_lines(Question *question, GError **error);
bool answer_sampled_lines(Question *question, GError **error);
bool answer_blocks(Question *question, GError **error);
bool answer_jumps(Question *question, GError **error);
bool answer_branches(Question *question, GError **error);
bool answer_targets(Question *question, GError **error);
bool answer_cases(Question *question, GError **error);
bool answer_loops(Question *question, GError **error);
bool answer_call_sites(Question *question, GError **error);
bool answer_indirect_calls(Question *question, GError **error);
bool answer_common_values(Question *question, GError **error);
bool answer_trace(Question *question, GError **error);
bool answer_counters(Question *question, GError **error);
bool answer_samples(Question *question, GError **error);
bool answer_checkpoints(Question *question, GError **error);
bool answer_probes(Question *question, GError **error);
bool answer_runs(Question *question, GError **error);
