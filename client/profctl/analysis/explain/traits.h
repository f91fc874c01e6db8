/* Traits: the caller and the tags that set a cause's calls apart from typical ones. */
#pragma once

#include "client/profctl/analysis/explain/study.h"

/* Appends a line for each. */
void traits_describe(const Cause *cause, GString *lines);
