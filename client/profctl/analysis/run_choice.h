/* RunChoice: the run, the sum of runs, or the time window of them that a verb's options name.
 *
 *     g_auto(RunChoice) choice = {0};
 *     GOptionEntry entries[] = {RUN_CHOICE_OPTIONS(&choice), ..., G_OPTION_ENTRY_NULL};
 *     int64_t run = run_choice_open(&choice, database, error);
 */
#pragma once

#include "client/profctl/analysis/window.h"
#include "schema/store/database.h"

/* The id of the run that stands for several, or for a time window. A sum has totals of all kinds, but no single calls
 * or waits, no intervals and no block trace. A window has only what is stored by time. */
enum { RUN_SUM = -1 };

typedef struct {
    char *run;   /* ids, uuids, labels and ranges, with commas between; NULL for the latest run, or for all in a sum */
    char **tags; /* NAME=VALUE, all of which a run must have; they imply a sum */
    gboolean sum;
    char *since, *until; /* as window_parse() takes them; a clock time reaches across all runs of a label */
} RunChoice;

// clang-format off
#define RUN_CHOICE_OPTIONS(choice) \
    {"run", 0, 0, G_OPTION_ARG_STRING, &(choice)->run, "Which run, or a sum like 3,5 or 3-7 (default: the latest)", "ID|LABEL"}, \
    {"tag", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(choice)->tags, "Sum the runs with this tag, or with host=NAME. May be repeated", "NAME=VALUE"}, \
    {"sum", 0, 0, G_OPTION_ARG_NONE, &(choice)->sum, "Sum all runs with the label, or without --run all runs", NULL}
#define RUN_CHOICE_WINDOW_OPTIONS(choice) \
    {"since", 0, 0, G_OPTION_ARG_STRING, &(choice)->since, "From 03:12, 'yesterday 23:00', '10m ago', 90s into the run, or -5m before its end", "TIME"}, \
    {"until", 0, 0, G_OPTION_ARG_STRING, &(choice)->until, "Up to this time, written in the same way", "TIME"}
// clang-format on

void run_choice_clear(RunChoice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunChoice, run_choice_clear)
bool run_choice_is_set(const RunChoice *choice); /* whether it names runs */
static inline bool run_choice_has_window(const RunChoice *choice) { return choice->since || choice->until; }

/* The run with this id or uuid, or else the latest with this label, or for NULL the latest of all. Or 0 and an error.
 */
int64_t run_find(Database *database, const char *id_or_label, GError **error);

/* One run's id, RUN_SUM, or 0 with an error. After RUN_SUM, this connection's tables and views hold that run alone, so
 * call it once, and best inside the transaction that reads. */
int64_t run_choice_open(const RunChoice *choice, Database *database, GError **error);
/* Only finds the ids, as int64_t in rising order; with a window, those that reach into it, which may be none. The
 * caller owns the array. NULL with an error if nothing has that name. */
GArray *run_choice_list(const RunChoice *choice, Database *database, GError **error);
/* The same, but also those outside the window, which it reads. Without one, the window has no start and no end. */
GArray *run_choice_find(const RunChoice *choice, Database *database, Window *window, GError **error);
/* Says what was chosen for the user, given what run_choice_find() found. run_choice_open() does so itself. */
void run_choice_tell(const RunChoice *choice, Database *database, const GArray *ids, Window window);
/* Leaves in `ids`, perhaps none, the runs that have all of the list's NAME=VALUE. */
bool run_choice_keep_tagged(const char *list, Database *database, GArray *ids, GError **error);

/* For messages: "run 3", "the sum of runs 3-5,8", or a window's runs and times.
 * The text lasts as long as the program. */
const char *run_name(Database *database, int64_t run);
/* What to say after "has no ...;": the advice, unless the run was imported and so cannot be recorded anew. */
const char *run_advice(Database *database, int64_t run, const char *advice);
