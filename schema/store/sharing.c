#include "schema/store/sharing.h"

#include <string.h>

static void whole_command(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    sqlite3_result_value(context, values[0]);
}

/* A command is stored as it would be typed to a shell. */
static void program_alone(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *command = (const char *)sqlite3_value_text(values[0]);
    g_auto(GStrv) words = NULL;
    if (!command || !g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    /* A server that sets its title has all its arguments in the first word. */
    char *program = words[0];
    if (!g_file_test(program, G_FILE_TEST_IS_REGULAR))
        program[strcspn(program, " \t\n")] = '\0';
    sqlite3_result_text(context, program, -1, SQLITE_TRANSIENT);
}

void sharing_choose(Database *database, bool with_arguments) {
    database_add_function(database, "shared_command", with_arguments ? whole_command : program_alone);
}
