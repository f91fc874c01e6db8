/* Prints a kept call for people. */
#pragma once

#include "client/profctl/analysis/explain/call_story.h"

void call_story_print(const CallStory *story);
