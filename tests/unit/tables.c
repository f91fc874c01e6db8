#include "schema/store/tables.h"

#include "client/profctl/analysis/sum/columns.h"
#include "tests/support/sandbox.h"

Test(tables, a_sum_has_a_rule_for_every_column) {
    g_autoptr(GString) unknown = g_string_new(NULL);
    for (const StoreTable *table = tables_all(); table->name; table++)
        for (const StoreColumn *column = table->columns; columns_are_summed(table) && column->name; column++)
            if (!column->is_key && !column->refers_to && !columns_aggregate(table, column))
                g_string_append_printf(unknown, " %s.%s", table->name, column->name);
    cr_assert(unknown->len == 0, "client/profctl/analysis/sum/columns.c has no rule for%s", unknown->str);
    assert_text(tables_all()->name, "run_records");
}
