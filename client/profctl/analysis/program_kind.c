#include "client/profctl/analysis/program_kind.h"

#include "client/profctl/analysis/program_kind.sql.h"

#include <string.h>

static bool is_interpreter(const char *executable) {
    return g_regex_match_simple("^((ba|da|a|z|k|mk|c|tc|fi)?sh|busybox|python|pypy|perl|ruby|php(-fpm)?|lua(jit)?|tclsh"
                                "|[gm]?awk|node(js)?|deno|bun|java|dotnet|mono|beam\\.smp|julia|R|Rscript)[-0-9.]*$",
                                executable, 0, 0);
}

/* Its source is on this machine, or it lies beneath the current folder. */
static bool is_own(const char *path, const char *source) {
    g_autofree char *here = g_get_current_dir(), *folder = g_strconcat(here, "/", NULL);
    return (source && g_file_test(source, G_FILE_TEST_EXISTS)) ||
           (path && g_str_has_prefix(path, folder) && !g_str_has_prefix(path, "/usr/"));
}

ProgramKind program_kind(const Question *question) {
    const char *name = NULL, *path = NULL, *source = NULL;
    for (sqlite3_stmt *row = question_ask(question, sql_busiest_executable);
         database_next_row(question->database, row);) {
        name = sql_lasting_text(row, 0);
        path = sql_lasting_text(row, 1);
        source = sql_lasting_text(row, 2);
    }
    if (name && question_count(question, sql_cannot_be_traced))
        return PROGRAM_OTHER;
    const char *command = name ? NULL : question_text(question, sql_command); /* no sample fell in it */
    g_autofree char *found = command ? g_find_program_in_path(command) : NULL;
    g_autofree char *base = g_path_get_basename(name ? name : command ? command : "");
    return is_interpreter(base) ? PROGRAM_OTHER : is_own(name ? path : found, source) ? PROGRAM_OWN : PROGRAM_INSTALLED;
}

const char *program_ways_to_count(const Question *question) {
    ProgramKind kind = question_count(question, sql_was_counted) ? PROGRAM_OTHER : program_kind(question);
    return kind == PROGRAM_OWN         ? "--trace, or build with the flags from 'profctl flags --cc COMPILER'"
           : kind == PROGRAM_INSTALLED ? "--trace"
                                       : NULL;
}

const char *program_with_advice_on_calls(const Question *question, const char *remark) {
    const char *ways = program_ways_to_count(question);
    return ways ? sql_format("%s; use 'profctl record' with %s", remark, ways) : remark;
}

const char *program_way_to_name_jit_code(const Question *question) {
    const char *machine = question_text(question, sql_machine_without_names);
    if (!machine)
        return NULL;
    return g_str_equal(machine, "java")
               ? "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"
               : "node --perf-basic-prof";
}

static bool mentions(GMappedFile *file, const char *text) {
    return memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), text, strlen(text));
}

bool program_has_gcc_function_hooks(const char *path) {
    g_autoptr(GMappedFile) file =
        path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return file && mentions(file, "__cyg_profile_func_enter") && !mentions(file, "__fentry__") &&
           !mentions(file, "clang version");
}
