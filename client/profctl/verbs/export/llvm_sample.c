/* LLVM's text sample profile, for clang -fprofile-sample-use: `symbol:total:entries`, and then for each line
 * ` offset: count callee:calls...`, where the offset counts from the function's own line. */
#include "client/profctl/verbs/export/job.h"

#define SYMBOL(function) "coalesce(" function ".symbol, " function ".name)"
/* Anything else would be read as the format's own punctuation. */
#define IS_WRITABLE(function) SYMBOL(function) " NOT GLOB '*[\x01- ]*' AND " SYMBOL(function) " GLOB '[^#[0-9]*'"
#define IS_OWN_LINE(row) row ".file = f.file AND " row ".line - f.line BETWEEN 0 AND 65535"

/* clang merges static functions of one name, so the keys here do too. */
static const char tables[] =
    "CREATE TEMP TABLE heads (symbol PRIMARY KEY, entries) WITHOUT ROWID;"
    "CREATE TEMP TABLE bodies (symbol, offset, count, PRIMARY KEY (symbol, offset)) WITHOUT ROWID;"
    "CREATE TEMP TABLE targets (symbol, offset, callee, calls, PRIMARY KEY (symbol, offset, callee)) WITHOUT ROWID";

#define F_SYMBOL SYMBOL("f")
#define CALLEE_SYMBOL SYMBOL("callee")
#define LINE_IS_WANTED IS_OWN_LINE("l") " AND " IS_WRITABLE("f")
#define CALL_IS_WANTED IS_OWN_LINE("e") " AND " IS_WRITABLE("callee")
#define BODIES_FROM(view, count)                                               \
    "INSERT INTO bodies (symbol, offset, count)"                               \
    " SELECT " F_SYMBOL ", l.line - f.line, sum(" count ") FROM " view " AS l" \
    " JOIN functions AS f ON f.id = l.function_id WHERE l.run_id = ?1 AND " LINE_IS_WANTED " GROUP BY 1, 2"

static void gather_counts(const Export *export) {
    export_run(export, BODIES_FROM("function_line_counts", "l.count"));
    /* Not the function's calls, which include those of its inlined copies. */
    export_run(export,
               "INSERT INTO heads (symbol, entries) SELECT " F_SYMBOL ","
               " sum((SELECT count FROM blocks WHERE run_id = ?1 AND function_id = f.id ORDER BY address LIMIT 1))"
               " FROM functions AS f WHERE run_id = ?1 GROUP BY 1");
    export_run(export,
               "INSERT INTO targets (symbol, offset, callee, calls)"
               " SELECT " F_SYMBOL ", e.line - f.line, " CALLEE_SYMBOL ", sum(e.calls)"
               " FROM call_edges AS e JOIN functions AS f ON f.id = e.caller_id"
               " JOIN functions AS callee ON callee.id = e.callee_id"
               " LEFT JOIN modules AS m ON m.id = callee.module_id"
               " WHERE e.run_id = ?1 AND e.calls AND m.name IS NOT '[region]' AND " CALL_IS_WANTED " GROUP BY 1, 2, 3");
    int64_t percent_lost =
        export_run(export, "SELECT round(100 - 100 * (SELECT total(count) FROM bodies) / total(count))"
                           " FROM function_line_counts WHERE run_id = ?1");
    if (percent_lost > 0)
        remark("%ld%% of the line counts are of inlined code, and left out; a build with -O0 has the least",
               percent_lost);
}

/* Calls are on another scale than samples, so the first sampled line stands for a function's entries. */
static void gather_samples(const Export *export) {
    export_run(export, BODIES_FROM("line_samples", "l.samples"));
    export_run(export, "INSERT INTO heads (symbol, entries)"
                       " SELECT symbol, count FROM (SELECT symbol, count, min(offset) FROM bodies GROUP BY 1)");
    remark("made from %ld samples, since %s has no line counts", export_run(export, "SELECT sum(count) FROM bodies"),
           run_name(export->database, export->run));
}

static void write_body(const Export *export, const char *symbol) {
    sqlite3_stmt *row = database_query(
        export->database,
        "SELECT offset, count, (SELECT coalesce(group_concat(' ' || callee || ':' || calls, ''), '') FROM targets AS t"
        " WHERE t.symbol = b.symbol AND t.offset = b.offset) FROM bodies AS b WHERE symbol = ? ORDER BY offset",
        SQL_TEXT(symbol));
    while (database_next_row(export->database, row))
        fprintf(export->output, " %d: %lld%s\n", sqlite3_column_int(row, 0), sqlite3_column_int64(row, 1),
                sqlite3_column_text(row, 2));
}

bool export_llvm_sample(const Export *export, GError **error) {
    database_run_script(export->database, tables);
    if (export_run(export, "SELECT 1 FROM function_line_counts WHERE run_id = ?1 LIMIT 1"))
        gather_counts(export);
    else if (export_run(export, "SELECT 1 FROM line_samples WHERE run_id = ?1 LIMIT 1"))
        gather_samples(export);
    if (!export_run(export, "SELECT 1 FROM bodies LIMIT 1"))
        return database_check(export->database, error) &&
               fail(error, "%s has no counts or samples by line; %s", run_name(export->database, export->run),
                    run_advice(export->database, export->run,
                               "build the program with 'profctl flags --blocks', or with -g and"
                               " run it under 'profctl record'"));
    sqlite3_stmt *row = export_query(
        export, "SELECT symbol, sum(count), entries FROM bodies JOIN heads USING (symbol) GROUP BY symbol");
    while (database_next_row(export->database, row)) {
        const char *symbol = (const char *)sqlite3_column_text(row, 0);
        fprintf(export->output, "%s:%lld:%lld\n", symbol, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2));
        write_body(export, symbol);
    }
    return database_check(export->database, error);
}
