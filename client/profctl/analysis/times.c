#include "client/profctl/analysis/times.h"

#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/times.sql.h"
#include "schema/common/option.h"

static const char *const names[] = {[TIME_WALL] = "wall",
                                    [TIME_CPU] = "cpu",
                                    [TIME_WAIT] = "wait",
                                    [TIME_BLOCKED] = "blocked",
                                    [TIME_PREEMPTED] = "preempted",
                                    [TIME_WORK] = "work",
                                    NULL};

bool time_kind_parse(const char *text, TimeKind *time, GError **error) {
    int choice;
    bool is_known = option_choice("--time", text, names, &choice, error);
    *time = choice;
    return is_known;
}

int64_t time_of(TreeTime time, TimeKind kind) {
    const int64_t all[] = {[TIME_WALL] = time.wall,           [TIME_CPU] = tree_cpu(time),
                           [TIME_WAIT] = time.wait,           [TIME_BLOCKED] = tree_blocked(time),
                           [TIME_PREEMPTED] = time.preempted, [TIME_WORK] = tree_work(time)};
    return all[kind];
}

const char *time_kind_noun(TimeKind time) {
    static const char *const nouns[] = {[TIME_WALL] = "wall time",
                                        [TIME_CPU] = "CPU time",
                                        [TIME_WAIT] = "waiting",
                                        [TIME_BLOCKED] = "blocked time",
                                        [TIME_PREEMPTED] = "preempted time",
                                        [TIME_WORK] = "work"};
    return nouns[time];
}

const char *time_total_column(TimeKind time) {
    return time == TIME_WALL ? "total_ns" : sql_format("%s_total_ns", names[time]);
}

const char *time_self_column(TimeKind time) {
    return time == TIME_WALL ? "self_ns" : sql_format("%s_self_ns", names[time]);
}

bool times_have_unsplit_waiting(Database *database, int64_t run) {
    return database_integer(database, sql_has_unsplit_waiting, sql_named(":run", SQL_INT(run)));
}

bool times_are_split(Database *database, int64_t run) {
    return database_integer(database, sql_is_sampled, sql_named(":run", SQL_INT(run))) &&
           !times_have_unsplit_waiting(database, run);
}

bool times_check_split(Database *database, int64_t run, TimeKind time, GError **error) {
    return (time != TIME_BLOCKED && time != TIME_PREEMPTED) || times_are_split(database, run) ||
           fail(error, "%s does not tell blocked from preempted time; use --time wait, or record it anew",
                run_name(database, run));
}
