/* The subject that says what each checkpoint of an adjoint program costs and saves. */
#include "client/profctl/verbs/common/subjects.h"

#define SITES                                                                                                    \
    "(SELECT * FROM checkpoint_stats WHERE run_id = :run AND (:match IS NULL OR callee = :match OR callee GLOB " \
    ":match))"

/* What frees memory comes first, then what costs none, and then what saves most time for each byte. */
#define BEST_FIRST                                                                                 \
    " ORDER BY sign(extra_peak_bytes) NULLS LAST, 1.0 * saved_ns / max(extra_peak_bytes, 1) DESC," \
    " extra_peak_bytes, callee, file, line LIMIT :limit"

#define SITE_NAME "callee || coalesce(' at ' || file || coalesce(':' || line, ''), '')"

static void explain_wraps(const Question *question) {
    sqlite3_stmt *row = question_ask(question, "SELECT group_concat(name, ', ') FROM (SELECT " SITE_NAME " AS name,"
                                               " may_have_wrapped FROM " SITES BEST_FIRST ") WHERE may_have_wrapped");
    while (database_next_row(question->database, row))
        if (sqlite3_column_text(row, 0))
            remark(
                "the sizes may have wrapped at 4 GiB, so bytes are left out for %s. Tapenade counts them in 32 bits: "
                "in adStack.c, make adStack_getCurrentStackSize() multiply as uint64_t, and add "
                "'const int profshim_stack_size_has_64_bits = 1;'",
                (const char *)sqlite3_column_text(row, 0));
}

static void explain_gaps(const Question *question) {
    static const struct {
        const char *condition, *text;
    } gaps[] = {
        {"lost_track",
         "where events were missed or out of order, there is no prediction and the sums may be too low; "
         "that is so for a site with a binomial schedule, and for all after a pause, fork or jump within a sweep"},
        {"tape_bytes IS NULL AND NOT may_have_wrapped",
         "bytes are unknown: the program exports neither adStack_getCurrentStackSize nor "
         "bigStackSize and smallstacksize_;"
         " link it with the AD runtime and -lprofshim"},
        {"NOT lost_track AND tape_bytes IS NOT NULL AND extra_peak_bytes IS NULL",
         "a peak is predicted only once the outermost backward sweep has ended"},
        {"recompute_ns IS NULL AND snapshot_ns IS NOT NULL",
         "the time of plain runs is unknown: call profileendorig after each"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (question_count(question, sql_format("SELECT count(*) FROM " SITES " WHERE %s", gaps[i].condition)))
            remark("%s", gaps[i].text);
}

bool answer_checkpoints(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Saved", "saved_ns", CELL_DURATION, NULL},
        {"Extra peak", "extra_peak_bytes", CELL_NUMBER, NULL},
        {"Count", "occurrences", CELL_NUMBER, NULL},
        {"Forward", "forward_ns", CELL_DURATION, NULL},
        {"Backward", "backward_ns", CELL_DURATION, NULL},
        {"Snapshot", "snapshot_ns", CELL_DURATION, NULL},
        {"Recompute", "recompute_ns", CELL_DURATION, NULL},
        {"Tape", "tape_bytes", CELL_NUMBER, NULL},
        {"Stored", "snapshot_bytes", CELL_NUMBER, NULL},
        {"Peak", "peak_bytes", CELL_NUMBER, NULL},
        {"Site", "site", CELL_TEXT, NULL},
        {0},
    };
    int64_t peak = question_count(question, "SELECT max(run_peak_bytes) FROM checkpoint_stats WHERE run_id = :run");
    g_autofree char *peak_text = peak ? g_strdup_printf("the stack's peak was %ld bytes; ", peak) : g_strdup("");
    g_autofree char *legend = g_strconcat(
        peak_text, "Saved and Extra peak (in bytes) are the effect of not checkpointing that one site", NULL);
    Listing listing = {
        .noun = "checkpoints",
        .columns = columns,
        .rows = question->format == FORMAT_TABLE ? "SELECT *, " SITE_NAME " AS site FROM " SITES BEST_FIRST
                                                 : "SELECT * FROM " SITES BEST_FIRST,
        .source = SITES,
        .if_any = legend,
        .if_none = "differentiate with 'tapenade -profile', and link with -lprofshim in place of adProfile.c",
        .has_no_totals = true,
        .needs_no_hooks = true,
    };
    if (!question_answer(question, &listing, error))
        return false;
    explain_wraps(question);
    explain_gaps(question);
    return database_check(question->database, error);
}
