/* lcov's tracefile, for genhtml: each source file's functions, branches and lines. */
#include "client/profctl/export/job.h"

/* Sorted, these are a file's records in the order that the format wants. A function without calls has those of its
 * first block. */
static const char records[] =
    "WITH counted AS (SELECT coalesce(f.symbol, f.name) AS name, f.file, min(f.line) AS line,"
    " sum(coalesce(nullif(f.calls, 0),"
    "  (SELECT count FROM blocks WHERE run_id = ?1 AND function_id = f.id ORDER BY address LIMIT 1))) AS count"
    " FROM functions AS f WHERE run_id = ?1 AND line"
    "  AND id IN (SELECT function_id FROM blocks WHERE run_id = ?1) GROUP BY 1, 2),"
    " branches AS (SELECT file, line, taken, not_taken,"
    " row_number() OVER (PARTITION BY file, line ORDER BY function_id, address) - 1 AS block"
    " FROM branch_counts WHERE run_id = ?1 AND line)"
    " SELECT * FROM (SELECT file, 0, line, printf('FN:%d,%s', line, name), 0 FROM counted"
    " UNION ALL SELECT file, 1, line, printf('FNDA:%d,%s', count, name), count FROM counted"
    " UNION ALL SELECT file, 2, line, printf('BRDA:%d,%d,0,%s', line, block, iif(taken + not_taken, taken, '-')),"
    " taken FROM branches"
    " UNION ALL SELECT file, 2, line, printf('BRDA:%d,%d,1,%s', line, block, iif(taken + not_taken, not_taken, '-')),"
    " not_taken FROM branches"
    " UNION ALL SELECT file, 3, line, printf('DA:%d,%d', line, count), count"
    " FROM line_counts WHERE run_id = ?1 AND line)"
    " WHERE file != '' ORDER BY 1, 2, 3, 4";

enum { FUNCTIONS = 1, BRANCHES, LINES, KINDS };

typedef struct {
    char *path;
    int64_t found[KINDS], hit[KINDS];
} SourceFile;

static void end_file(FILE *output, SourceFile *file) {
    if (file->path)
        fprintf(output, "FNF:%ld\nFNH:%ld\nBRF:%ld\nBRH:%ld\nLF:%ld\nLH:%ld\nend_of_record\n", file->found[FUNCTIONS],
                file->hit[FUNCTIONS], file->found[BRANCHES], file->hit[BRANCHES], file->found[LINES], file->hit[LINES]);
    g_free(file->path);
    *file = (SourceFile){0};
}

bool export_lcov(const Export *export, GError **error) {
    if (!export_run(export, "SELECT 1 FROM function_line_counts WHERE run_id = ?1 LIMIT 1"))
        return database_check(export->database, error) &&
               fail(error, "%s has no line counts; %s", run_name(export->database, export->run),
                    run_advice(export->database, export->run, "build the program with 'profctl flags --blocks'"));
    SourceFile file = {0};
    for (sqlite3_stmt *row = export_query(export, records); database_next_row(export->database, row);) {
        g_autofree char *path = text_for_terminal((const char *)sqlite3_column_text(row, 0));
        g_autofree char *record = text_for_terminal((const char *)sqlite3_column_text(row, 3));
        if (g_strcmp0(path, file.path) != 0) {
            end_file(export->output, &file);
            fprintf(export->output, "TN:\nSF:%s\n", path);
            file.path = g_steal_pointer(&path);
        }
        fprintf(export->output, "%s\n", record);
        file.found[sqlite3_column_int(row, 1)]++;
        file.hit[sqlite3_column_int(row, 1)] += sqlite3_column_int64(row, 4) > 0;
    }
    end_file(export->output, &file);
    return database_check(export->database, error);
}
