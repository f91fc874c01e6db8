/* The subject that says what each checkpoint of an adjoint program costs and saves. */
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/checkpoints.sql.h"

static void explain_wraps(const Question *question, const char *rows) {
    const char *sites = question_text(question, sql_fill(sql_wrapped_sites, "site", sql_site, "rows", rows));
    if (sites)
        remark("the sizes may have wrapped at 4 GiB, so bytes are left out for %s. Tapenade counts them in 32 bits: "
               "in adStack.c, make adStack_getCurrentStackSize() multiply as uint64_t, and add "
               "'const int profshim_stack_size_has_64_bits = 1;'",
               sites);
}

static void explain_gaps(const Question *question) {
    static const struct {
        const char *condition, *text;
    } gaps[] = {
        {"lost_track",
         "where events were missed or out of order, there is no prediction and the sums may be too low; "
         "that is so for a site with a binomial schedule, and for all after a pause, fork or jump within a sweep"},
        {sql_lacks_bytes, "bytes are unknown: the program exports neither adStack_getCurrentStackSize nor "
                          "bigStackSize and smallstacksize_;"
                          " link it with the AD runtime and -lprofshim"},
        {sql_lacks_peak, "a peak is predicted only once the outermost backward sweep has ended"},
        {sql_lacks_plain_time, "the time of plain runs is unknown: call profileendorig after each"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (question_count(question, sql_fill(sql_count_where, "sites", sql_sites, "condition", gaps[i].condition)))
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
    int64_t peak = question_count(question, sql_peak);
    g_autofree char *peak_text = peak ? g_strdup_printf("the stack's peak was %ld bytes; ", peak) : g_strdup("");
    g_autofree char *legend = g_strconcat(
        peak_text, "Saved and Extra peak (in bytes) are the effect of not checkpointing that one site", NULL);
    Listing listing = {
        .noun = "checkpoints",
        .columns = columns,
        .rows = sql_fill(sql_best_first, "sites", sql_sites),
        .for_table = sql_site,
        .source = sql_sites,
        .if_any = legend,
        .if_none = "differentiate with 'tapenade -profile', and link with -lprofshim in place of adProfile.c",
        .has_no_totals = true,
        .needs_no_hooks = true,
    };
    if (!question_answer(question, &listing, error))
        return false;
    explain_wraps(question, listing.rows);
    explain_gaps(question);
    return database_check(question->database, error);
}
