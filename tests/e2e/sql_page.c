#include "tests/support/sandbox.h"

SANDBOXED(sql_page);

/* For each heading of docs/sql.md, a question about its query's rows, and the answer. */
static const struct {
    const char *heading, *question, *answer;
} checks[] = {
    {"Where the time went", "SELECT calls, self_ms <= total_ms FROM answer WHERE function = 'render'", "3000|1"},
    {"Who calls a function", "SELECT caller, calls, file LIKE '%server.c' FROM answer", "cache_lookup|3|1"},
    {"The longest tails", "SELECT calls, p50_ns < 10e6, max_ns > 19e6 FROM answer WHERE function = 'cache_lookup'",
     "3000|1|1"},
    {"How many calls missed a deadline", "SELECT calls, over_10_ms BETWEEN 3 AND 1500 FROM answer", "3000|1"},
    {"The slowest calls, with their stacks and tags", "SELECT stack, count(*), max(ms) > 19 FROM answer GROUP BY 1",
     "worker;handle_request|5|1"},
    {"Inside the slowest call", "SELECT function, calls, total_ns > 19e6 FROM answer LIMIT 1", "handle_request|1|1"},
    {"Who waits for a lock, and who holds it",
     "SELECT lock, waiter FROM answer WHERE holder_function = 'flush_to_disk' AND holder_state = 'sleeping'",
     "cache_lock|cache_lookup"},
    {"Where threads sleep", "SELECT stack, waits FROM answer WHERE stack LIKE '%flush_to_disk'",
     "worker;handle_request;cache_lookup;cache_evict;flush_to_disk|3"},
    {"How work is shared among threads", "SELECT count(DISTINCT tid), sum(calls) FROM answer", "3|3000"},
    {"Calls over time", "SELECT sum(calls), min(from_s <= to_s) FROM answer", "3000|1"},
    {"The busiest moments", "SELECT max(to_s > from_s), count(*) <= 5 FROM answer", "1|1"},
    {"Context switches by stack",
     "SELECT sum(self_amount) >= 3, max(self_error) FROM answer WHERE stack LIKE '%flush_to_disk%'", "1|0"},
    {"A metric over time", "SELECT sum(growth) = max(amount), max(amount) >= 3 FROM answer", "1|1"},
};

Test(sql_page, each_query_gives_sensible_rows_in_the_stock_shell) {
    build("gcc", "workloads/server.c", "-pthread");
    must("profctl record -- ./server 10 && profctl record -- ./server 3000");
    g_autofree char *page = NULL;
    cr_assert(g_file_get_contents(TEST_SOURCE "/docs/sql.md", &page, NULL, NULL));
    g_auto(GStrv) blocks = g_strsplit(page, "```sql\n", -1);
    cr_assert_eq(g_strv_length(blocks), G_N_ELEMENTS(checks) + 1, "each query on the page needs a check here");
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        assert_contains(blocks[i], checks[i].heading);
        int length = (int)(strstr(blocks[i + 1], "```") - blocks[i + 1]);
        g_autofree char *script =
            g_strdup_printf("CREATE TEMP TABLE answer AS %.*s%s;", length, blocks[i + 1], checks[i].question);
        cr_assert(g_file_set_contents("query.sql", script, -1, NULL));
        assert_text(must("sqlite3 -bail \"$PROFD_DB\" <query.sql"), checks[i].answer);
    }
}
