#include "client/profctl/query/amounts.h"

const char *amounts_unit(Database *database, int64_t run) {
    const char *unit = NULL;
    sqlite3_stmt *row = database_query(database, "SELECT amount_unit FROM runs WHERE id = ?", SQL_INT(run));
    while (database_next_row(database, row))
        unit = sql_lasting_text(row, 0);
    return unit;
}

bool amounts_settle_sort(Question *question, Sort usual, GError **error) {
    if (!amounts_unit(question->database, question->run) || question->time != TIME_WALL)
        return question_settle_sort(question, usual, error);
    if (question->sort == SORT_DEFAULT)
        question->sort = usual;
    return true;
}

static TableColumn column_of(const char *heading, const char *column, const char *unit) {
    g_autofree char *safe = text_for_terminal(unit ? unit : "");
    return (TableColumn){sql_format("%s %s", heading, safe), unit ? column : NULL, CELL_NUMBER, NULL};
}

TableColumn amounts_total_column(const char *unit) { return column_of("Total", "total_amount", unit); }

TableColumn amounts_self_column(const char *unit) { return column_of("Self", "self_amount", unit); }
