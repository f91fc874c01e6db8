/* RunChoice: the run, or the sum of runs, that a verb's options name.
 *
 *     g_auto(RunChoice) choice = {0};
 *     GOptionEntry entries[] = {RUN_CHOICE_OPTIONS(&choice), ..., G_OPTION_ENTRY_NULL};
 *     int64_t run = run_choice_open(&choice, database, error);
 */
#pragma once

#include "schema/store/database.h"

/* The id of the run that stands for several. It has totals of all kinds, but no single calls or waits, no intervals and
 * no block trace. */
enum { RUN_SUM = -1 };

typedef struct {
    char *run;   /* ids, uuids, labels and ranges, with commas between; NULL for the latest run, or for all in a sum */
    char **tags; /* NAME=VALUE, all of which a run must have; they imply a sum */
    gboolean sum;
} RunChoice;

// clang-format off
#define RUN_CHOICE_OPTIONS(choice) \
    {"run", 0, 0, G_OPTION_ARG_STRING, &(choice)->run, "Which run, or a sum like 3,5 or 3-7 (default: the latest)", "ID|LABEL"}, \
    {"tag", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(choice)->tags, "Sum the runs with this tag, or with host=NAME. May be repeated", "NAME=VALUE"}, \
    {"sum", 0, 0, G_OPTION_ARG_NONE, &(choice)->sum, "Sum all runs with the label, or without --run all runs", NULL}
// clang-format on

void run_choice_clear(RunChoice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunChoice, run_choice_clear)
bool run_choice_is_set(const RunChoice *choice);

/* One run's id, RUN_SUM, or 0 with an error. After RUN_SUM, this connection's tables and views hold that run alone, so
 * call it once, and best inside the transaction that reads. */
int64_t run_choice_open(const RunChoice *choice, Database *database, GError **error);
/* Only finds the ids, as int64_t in rising order. The caller owns the array. NULL with an error if there is none. */
GArray *run_choice_list(const RunChoice *choice, Database *database, GError **error);
/* Leaves in `ids`, perhaps none, the runs that have all of the list's NAME=VALUE. */
bool run_choice_keep_tagged(const char *list, Database *database, GArray *ids, GError **error);

/* For messages: "run 3", or "the sum of runs 3-5,8". The text lasts as long as the program. */
const char *run_name(Database *database, int64_t run);
/* What to say after "has no ...;": the advice, unless the run was imported and so cannot be recorded anew. */
const char *run_advice(Database *database, int64_t run, const char *advice);
