#include "client/profctl/verbs/query/remote.h"

#include "client/profctl/analysis/clickhouse/fetch.h"
#include "client/profctl/verbs/common/subjects.h"

Database *remote_open(const Options *options, const Subject *subject, TimeKind time, GError **error) {
    g_autoptr(Server) server = server_open(options->from, &options->access, error);
    Selection selection = {options->runs.run, options->runs.tags, options->runs.since, options->runs.until};
    g_autoptr(Database) database = server ? selection_open(&selection, server, error) : NULL;
    /* Only stacks tell which time is idle. */
    Detail detail = subject->answer != answer_stacks && time != TIME_WORK ? DETAIL_FUNCTIONS : DETAIL_STACKS;
    if (!database || (!(subject->traits & IS_OF_ALL_RUNS) && !fetch_sum(server, database, detail, options->by, error)))
        return NULL;
    return g_steal_pointer(&database);
}
