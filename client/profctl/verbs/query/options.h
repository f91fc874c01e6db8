/* Options: the flags of `profctl query`, which of them a subject takes, and the question that they make. */
#pragma once

#include "client/profctl/analysis/clickhouse/server.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/verbs/common/listing.h"
#include "schema/common/settings.h"

enum {
    TAKES_MATCH = 1 << 0,
    TAKES_MODULE = 1 << 1,
    TAKES_THREADS = 1 << 2,
    TAKES_WINDOW = 1 << 3,
    TAKES_TIME = 1 << 4,
    TAKES_INLINED = 1 << 5,
    TAKES_EVENT = 1 << 6,
    TAKES_DEPTH = 1 << 7,
    TAKES_BUCKETS = 1 << 8,
    TAKES_FUNCTION = 1 << 9,
    NEEDS_FUNCTION = 1 << 10,
    IS_OF_ALL_RUNS = 1 << 11,
    TAKES_UNEXECUTED = 1 << 12,
    IS_OF_ONE_RUN = 1 << 13, /* its rows are single events, which a sum lacks */
    TAKES_BY = 1 << 14,
    TAKES_FROM = 1 << 15,
    CHOOSES_RUNS = 1 << 16, /* by itself, since it also reads what lies outside the window */
    TAKES_METRIC = 1 << 20,
    SHOWS_NO_STACKS = 1 << 21, /* of metrics, which then saves a window most of its work */
    TAKES_NAMES = TAKES_MATCH | TAKES_MODULE,
    TAKES_FILTERS = TAKES_NAMES | TAKES_THREADS | TAKES_WINDOW,
    IS_OF_CODE = TAKES_FUNCTION | TAKES_NAMES | TAKES_UNEXECUTED,
};

typedef struct {
    const char *name, *summary;
    bool (*answer)(Question *question, GError **error);
    unsigned traits;
    const char *sorts; /* as in "total|calls"; NULL if it has one order */
} Subject;

typedef struct {
    RunChoice runs;
    char *sort, *time, *event, *limit, *depth, *format, *match, *module, *thread, *pid, *by;
    char *metric, *from;
    ServerAccess access;
    gboolean inlined, buckets, unexecuted;
} Options;

void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

bool options_parse(Options *options, const char *summary, int *argc, char ***argv, Settings *settings, GError **error);
/* Fills in all that needs no database. The question borrows from the options. */
bool options_shape_question(const Options *options, const Subject *subject, Question *question, GError **error);
