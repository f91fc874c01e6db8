/* Advice: what the summary of a recording says the user could do better. */
#pragma once

#include "client/profctl/query/question.h"

void advise_on_missing_hooks(const Question *question);
void advise_on_overhead(const Question *question);
