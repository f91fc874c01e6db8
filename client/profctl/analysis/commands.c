#include "client/profctl/analysis/commands.h"

#include "client/profctl/analysis/commands.sql.h"
#include "schema/store/database.h"

/* A process or thread is small if it has less CPU time than both of these. */
#define SMALL_NS "50000000"
#define SMALL_SHARE "0.02"
/* Where no CPU time is known, so many processes count as not small. */
#define MOST_UNTIMED "20"
/* So many small threads of one name still get a row each. */
#define FEW_THREADS "8"

const char *commands_ranked(int64_t run) {
    return sql_format("(%s)", sql_fill(sql_ranked, "run", sql_format("%ld", run), "small_ns", SMALL_NS, "small_share",
                                       SMALL_SHARE, "most_untimed", MOST_UNTIMED));
}

const char *commands_fold_threads(const char *threads, bool folds) {
    return sql_format("(%s)", sql_fill(sql_folded_threads, "threads", threads, "small_ns", SMALL_NS, "small_share",
                                       SMALL_SHARE, "few", FEW_THREADS, "folds", folds ? "1" : "0"));
}
