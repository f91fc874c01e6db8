/* Choices: which functions of each module the user's patterns ask for, and the plans to patch them. Any thread. */
#pragma once

#include "schema/common/error.h"
#include "schema/store/probes.h"
#include "schema/wire/trace.h"

typedef struct Choices Choices;

/* Lasts as long as the Choices. */
typedef struct {
    const WirePlan *plan; /* NULL if nothing is to be patched */
    int plan_fd;
    GArray *choices, *captures; /* of WireTraceChoice and WireCapture */
} ModuleChoice;

/* As they are given to --trace and --capture. An empty pattern stands for the executable's functions. */
Choices *choices_new(char **patterns, char **captures);
bool choices_have_match(const Choices *choices); /* for any pattern, while no other thread uses them */
bool choices_reach_libraries(const Choices *choices);

/* `fd` stays the caller's and may be -1; the file is then sought as process `pid`, or 0, sees it. Planning a large
 * module for the first time takes seconds. */
const ModuleChoice *choices_for_module(Choices *choices, const WireTraceRequest *request, int fd, int pid);
const ModuleChoice *choices_for_file(Choices *choices, const char *path, bool is_executable);

/* Fails, with the near matches, if a pattern has matched nothing in the modules so far, or a capture makes no sense.
 * The second is a usage error. */
bool choices_check(Choices *choices, GError **error);

/* Says what became of the module in one process. `changed` are the indexes of choices whose code was not the file's. */
void choices_note_result(Choices *choices, const ModuleChoice *module, WireTraceStatus status, const uint32_t *changed,
                         uint32_t count);
void choices_store(Choices *choices, Database *database, int64_t run);
