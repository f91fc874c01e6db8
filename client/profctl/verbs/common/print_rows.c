#include "client/profctl/verbs/common/print_rows.h"

Rendered print_rows(FILE *output, Format format, const TableColumn *columns, Database *database, sqlite3_stmt *query) {
    if (!query)
        return (Rendered){0};
    Renderer *renderer = renderer_new(output, format, columns, query);
    while (database_next_row(database, query))
        renderer_add(renderer, query);
    return renderer_finish(renderer);
}
