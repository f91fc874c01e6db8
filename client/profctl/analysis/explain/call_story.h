/* Call story: what `profctl show` says of one kept call. Its texts last as long as the Program. */
#pragma once

#include "client/profctl/analysis/explain/call.h"

typedef struct {
    const char *label, *text;
} StoryField;

/* A callee, or a wait, which has no figures of its own. */
typedef struct {
    const char *total, *self, *calls, *text;
    int depth;
} StoryRow;

typedef struct {
    GArray *fields, *rows;
    const char *remarks[2]; /* each may be NULL */
} CallStory;

CallStory call_story(const Program *program, const Call *call);
void call_story_clear(CallStory *story);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallStory, call_story_clear)
