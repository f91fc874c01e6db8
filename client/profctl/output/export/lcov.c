/* lcov 2 refuses a file unless a line ran exactly if one of its branches did, and a function exactly if one of its
 * lines did. Where the true counts break that rule, the branch or function is left out, and no count is changed. */
#include "client/profctl/output/export/lcov.h"

#include "schema/common/error.h"

#include <stdint.h>

enum { FUNCTION, LINE, BRANCH, KINDS };

typedef struct {
    int64_t line;
    int64_t count;     /* of a branch, how often it was taken */
    int64_t not_taken; /* of a branch */
    int64_t last_line; /* of a function's code */
    const char *name;  /* of a function */
    int64_t end_line;  /* of a function, if lcov must be told; else 0 */
    bool is_left_out;
} Record;

typedef struct {
    char *path;
    GArray *records[KINDS]; /* by line */
    GStringChunk *names;
    int64_t left_out[KINDS]; /* over all files */
} SourceFile;

struct Lcov {
    FILE *output;
    SourceFile file;
};

static Record *record_at(const SourceFile *file, int kind, guint index) {
    return &g_array_index(file->records[kind], Record, index);
}

/* The index of the first record from that line on. */
static guint first_from(const SourceFile *file, int kind, int64_t line) {
    guint low = 0;
    for (guint high = file->records[kind]->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (record_at(file, kind, middle)->line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For example, the code that cleans up after an exception has branches on a line that ran without one. */
static void settle_branches(SourceFile *file) {
    for (guint first = 0, end; first < file->records[BRANCH]->len; first = end) {
        int64_t line = record_at(file, BRANCH, first)->line;
        end = first_from(file, BRANCH, line + 1);
        bool has_run = false;
        for (guint i = first; i < end; i++)
            has_run |= record_at(file, BRANCH, i)->count || record_at(file, BRANCH, i)->not_taken;
        guint own = first_from(file, LINE, line);
        bool agrees = own < first_from(file, LINE, line + 1) && (record_at(file, LINE, own)->count > 0) == has_run;
        for (guint i = first; i < end; i++)
            record_at(file, BRANCH, i)->is_left_out = !agrees;
    }
}

/* lcov takes the functions that begin on one line for one, which reaches to the next unless it is given an end. Only a
 * function that never ran and is followed by other code needs that, and lcov 1 would take the end for its name.
 * One whose own lines ran was inlined without hooks, so its calls are unknown. */
static void settle_functions(SourceFile *file) {
    guint lines_end = file->records[LINE]->len;
    for (guint end = file->records[FUNCTION]->len, first; end > 0; end = first) {
        int64_t line = record_at(file, FUNCTION, end - 1)->line, last_line = line;
        first = first_from(file, FUNCTION, line);
        bool has_run = false;
        for (guint i = first; i < end; i++) {
            has_run |= record_at(file, FUNCTION, i)->count > 0;
            last_line = MAX(last_line, record_at(file, FUNCTION, i)->last_line);
        }
        guint lines_start = first_from(file, LINE, line), hit = lines_start;
        while (hit < lines_end && !record_at(file, LINE, hit)->count)
            hit++;
        bool needs_end = !has_run && hit < lines_end && record_at(file, LINE, hit)->line > last_line;
        bool agrees = needs_end ? hit > lines_start : lines_start < lines_end && has_run == (hit < lines_end);
        for (guint i = first; i < end; i++) {
            record_at(file, FUNCTION, i)->is_left_out = !agrees;
            record_at(file, FUNCTION, i)->end_line = needs_end ? last_line : 0;
        }
        lines_end = agrees ? lines_start : lines_end;
    }
}

static void write_function(FILE *output, const Record *function) {
    if (function->end_line)
        fprintf(output, "FN:%ld,%ld,%s\n", function->line, function->end_line, function->name);
    else
        fprintf(output, "FN:%ld,%s\nFNDA:%ld,%s\n", function->line, function->name, function->count, function->name);
}

static void write_branch(FILE *output, const Record *branch, guint block) {
    if (branch->count || branch->not_taken)
        fprintf(output, "BRDA:%ld,%u,0,%ld\nBRDA:%ld,%u,1,%ld\n", branch->line, block, branch->count, branch->line,
                block, branch->not_taken);
    else
        fprintf(output, "BRDA:%ld,%u,0,-\nBRDA:%ld,%u,1,-\n", branch->line, block, branch->line, block);
}

static void write_records(FILE *output, SourceFile *file, int kind, const char *prefix) {
    int64_t found = 0, hit = 0;
    for (guint i = 0; i < file->records[kind]->len; i++) {
        const Record *record = record_at(file, kind, i);
        file->left_out[kind] += record->is_left_out;
        if (record->is_left_out)
            continue;
        if (kind == FUNCTION)
            write_function(output, record);
        else if (kind == BRANCH)
            write_branch(output, record, i - first_from(file, BRANCH, record->line));
        else
            fprintf(output, "DA:%ld,%ld\n", record->line, record->count);
        found += kind == BRANCH ? 2 : 1;
        hit += (record->count > 0) + (record->not_taken > 0);
    }
    fprintf(output, "%sF:%ld\n%sH:%ld\n", prefix, found, prefix, hit);
}

static void end_file(FILE *output, SourceFile *file) {
    if (file->records[LINE]->len) {
        settle_functions(file);
        settle_branches(file);
        fprintf(output, "TN:\nSF:%s\n", file->path);
        write_records(output, file, FUNCTION, "FN");
        write_records(output, file, BRANCH, "BR");
        write_records(output, file, LINE, "L");
        fputs("end_of_record\n", output);
    }
    for (int kind = 0; kind < KINDS; kind++)
        g_array_set_size(file->records[kind], 0);
    g_string_chunk_clear(file->names);
    g_clear_pointer(&file->path, g_free);
}

static void add_record(SourceFile *file, sqlite3_stmt *row) {
    int kind = sqlite3_column_int(row, 2);
    Record record = {.line = sqlite3_column_int(row, 1), .count = sqlite3_column_int64(row, 3)};
    *(kind == FUNCTION ? &record.last_line : &record.not_taken) = sqlite3_column_int64(row, 4);
    g_autofree char *name = kind == FUNCTION ? text_for_terminal((const char *)sqlite3_column_text(row, 5)) : NULL;
    record.name = name ? g_string_chunk_insert(file->names, name) : NULL;
    g_array_append_val(file->records[kind], record);
}

Lcov *lcov_begin(FILE *output) {
    Lcov *lcov = g_new(Lcov, 1);
    *lcov = (Lcov){output, {.names = g_string_chunk_new(4096)}};
    for (int kind = 0; kind < KINDS; kind++)
        lcov->file.records[kind] = g_array_new(FALSE, FALSE, sizeof(Record));
    return lcov;
}

void lcov_add(Lcov *lcov, sqlite3_stmt *row) {
    g_autofree char *path = text_for_terminal((const char *)sqlite3_column_text(row, 0));
    if (g_strcmp0(path, lcov->file.path) != 0) {
        end_file(lcov->output, &lcov->file);
        lcov->file.path = g_steal_pointer(&path);
    }
    add_record(&lcov->file, row);
}

void lcov_end(Lcov *lcov) {
    SourceFile *file = &lcov->file;
    end_file(lcov->output, file);
    if (file->left_out[FUNCTION])
        remark("functions left out, since their lines ran inlined or as part of another: %ld",
               file->left_out[FUNCTION]);
    if (file->left_out[BRANCH])
        remark("branches left out, since lcov takes none that was not reached on a line that ran: %ld",
               file->left_out[BRANCH]);
    for (int kind = 0; kind < KINDS; kind++)
        g_array_unref(file->records[kind]);
    g_string_chunk_free(file->names);
    g_free(lcov);
}
