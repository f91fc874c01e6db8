#include "client/profctl/output/export/callgrind.h"

#include "schema/common/error.h"

#define UNKNOWN "\?\?\?"

enum { ID, MODULE, FILE_NAME, NAME, LINE, COST, CALLS, CALL_LINE };

static const char *text_at(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : UNKNOWN;
}

static void write_name(FILE *output, const char *key, sqlite3_stmt *row, int column) {
    g_autofree char *text = text_for_terminal(text_at(row, column));
    /* With a number in front, a name that begins with a bracket is not taken for one. */
    fprintf(output, "%s=(%lld) %s\n", key, sqlite3_column_int64(row, ID), text);
}

void callgrind_write_head(FILE *output, const char *metric, int64_t cost_of_functions, int64_t cost_of_hooks) {
    g_autofree char *event = g_strdup(metric ? metric : "Nanoseconds");
    g_strcanon(event, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    fprintf(output,
            "# callgrind format\nversion: 1\ncreator: profd " PROFD_VERSION
            "\npositions: line\nevents: %s\nsummary: %ld\n",
            event, cost_of_functions + cost_of_hooks);
    if (cost_of_hooks)
        fprintf(output, "\nob=libprofshim.so\nfl=" UNKNOWN "\nfn=[hooks]\n0 %ld\n", cost_of_hooks);
}

void callgrind_write_function(FILE *output, sqlite3_stmt *function) {
    fputc('\n', output);
    write_name(output, "ob", function, MODULE);
    write_name(output, "fl", function, FILE_NAME);
    write_name(output, "fn", function, NAME);
    fprintf(output, "%d %lld\n", sqlite3_column_int(function, LINE), sqlite3_column_int64(function, COST));
}

void callgrind_write_call(FILE *output, sqlite3_stmt *caller, sqlite3_stmt *call) {
    write_name(output, "cob", call, MODULE);
    /* callgrind_annotate shortens paths in its own folder, but not here, and would see two functions. */
    if (!g_str_equal(text_at(call, FILE_NAME), text_at(caller, FILE_NAME)))
        write_name(output, "cfi", call, FILE_NAME);
    write_name(output, "cfn", call, NAME);
    /* The format has no call without a count, so one that only samples have seen counts as one. */
    fprintf(output, "calls=%lld %d\n%d %lld\n", MAX(sqlite3_column_int64(call, CALLS), 1),
            sqlite3_column_int(call, LINE), sqlite3_column_int(call, CALL_LINE), sqlite3_column_int64(call, COST));
}
