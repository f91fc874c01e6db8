/* From readings of the kernel's counters to a thread's time in each state. */
#include "daemon/sampling/timers/account.h"

#include <criterion/criterion.h>

static void assert_takes(Account *account, int64_t running_ns, int64_t blocked_ns, int64_t preempted_ns) {
    StateTimes times = account_take(account);
    cr_assert_eq(times.running_ns, running_ns);
    cr_assert_eq(times.blocked_ns, blocked_ns);
    cr_assert_eq(times.preempted_ns, preempted_ns);
}

Test(timer_account, a_thread_that_slept_was_blocked_for_what_the_kernel_did_not_count) {
    Account account = {.last.at_ns = 1000};
    account_advance(&account, (Reading){.at_ns = 1100, .running_ns = 30, .queued_ns = 20, .sleeps = 1});
    assert_takes(&account, 30, 50, 20);
}

Test(timer_account, a_wait_for_a_core_is_never_blocked_time_and_counts_once) {
    Account account = {.last.at_ns = 1000};
    account_advance(&account, (Reading){.at_ns = 1100, .running_ns = 30}); /* the wait has yet to end */
    assert_takes(&account, 30, 0, 70);
    account_advance(&account, (Reading){.at_ns = 1200, .running_ns = 40, .queued_ns = 80, .sleeps = 1});
    assert_takes(&account, 10, 80, 10);
}

Test(timer_account, a_wait_for_a_core_after_a_sleep_is_corrected_when_the_kernel_counts_it) {
    Account account = {.last.at_ns = 1000};
    account_advance(&account, (Reading){.at_ns = 1100, .sleeps = 1});
    account_advance(&account, (Reading){.at_ns = 1200, .running_ns = 90, .queued_ns = 50, .sleeps = 1});
    assert_takes(&account, 90, 60, 50);
}

Test(timer_account, a_thread_first_seen_late_gets_all_that_the_kernel_counted) {
    Reading first = {.at_ns = 1000, .running_ns = 300, .queued_ns = 200};
    Account account = account_from_start(first);
    account_advance(&account, first);
    assert_takes(&account, 300, 0, 200);
}

Test(timer_account, a_reading_that_arrives_after_a_later_one_changes_nothing) {
    Account account = {.last = {.at_ns = 1000, .running_ns = 500}};
    cr_assert_not(account_advance(&account, (Reading){.at_ns = 900, .running_ns = 400}));
    assert_takes(&account, 0, 0, 0);
}
