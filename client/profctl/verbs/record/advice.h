/* Advice: what the summary of a recording says the user could do better. */
#pragma once

#include "client/profctl/analysis/question.h"

/* Beside counted functions, those with only a sample or two are chance. 0 if the run lacks counts or samples. */
int64_t advice_least_sampled_ns(const Question *question);

void advise_on_few_samples(const Question *question);
void advise_on_preemption(const Question *question);
void advise_on_commands(const Question *question);
void advise_on_jit_code(const Question *question);
void advise_on_missing_hooks(const Question *question);
void advise_on_overhead(const Question *question, bool is_traced);
