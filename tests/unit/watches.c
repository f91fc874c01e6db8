#include "daemon/sampling/polled/family.h"
#include "daemon/watches/matching.h"

#include <criterion/criterion.h>

static bool matches(Candidate candidate, WireWatchKind kind, const char *target) {
    WireWatch watch;
    cr_assert(watch_make(&watch, kind, target, NULL, NULL));
    return candidate_matches(&candidate, &watch);
}

Test(watches, a_name_is_the_kernels_or_the_executables_or_the_titles_first_word) {
    Candidate redis = {
        .name = "main", .executable = "/usr/bin/redis-check-rdb", .title = "/usr/bin/redis-server *:6379"};
    cr_assert(matches(redis, WIRE_WATCH_NAME, "main"));
    cr_assert(matches(redis, WIRE_WATCH_NAME, "redis-check-rdb"));
    cr_assert(matches(redis, WIRE_WATCH_NAME, "redis-server"));
    cr_assert(matches(redis, WIRE_WATCH_NAME, "/usr/bin/redis-server"));
    cr_assert_not(matches(redis, WIRE_WATCH_NAME, "redis"));
    cr_assert_not(matches(redis, WIRE_WATCH_NAME, "/opt/redis-server"));
    Candidate worker = {.name = "python3", .executable = "", .title = "gunicorn: worker [/srv/shop]"};
    cr_assert(matches(worker, WIRE_WATCH_NAME, "gunicorn"));
    cr_assert_not(matches(worker, WIRE_WATCH_NAME, "worker"));
}

Test(watches, fifteen_bytes_stand_for_a_longer_name_unless_the_executable_says_otherwise) {
    Candidate script = {.name = "nightly-backup-", .executable = "/bin/bash", .title = "/bin/bash"};
    cr_assert(matches(script, WIRE_WATCH_NAME, "nightly-backup-of-mail"));
    Candidate upload = {.name = "systemd-journal", .executable = "/lib/systemd-journal-upload", .title = ""};
    cr_assert(matches(upload, WIRE_WATCH_NAME, "systemd-journal-upload"));
    cr_assert_not(matches(upload, WIRE_WATCH_NAME, "systemd-journald"));
}

Test(watches, a_unit_and_a_cgroup_match_whole_folders) {
    Candidate one = {.cgroups = "3:cpu:/\n0::/system.slice/web.service/workers\n"};
    cr_assert(matches(one, WIRE_WATCH_UNIT, "web"));
    cr_assert(matches(one, WIRE_WATCH_UNIT, "system.slice"));
    cr_assert_not(matches(one, WIRE_WATCH_UNIT, "eb"));
    cr_assert(matches(one, WIRE_WATCH_CGROUP, "system.slice/web.service/"));
    cr_assert_not(matches(one, WIRE_WATCH_CGROUP, "/system"));
    cr_assert_not(matches(one, WIRE_WATCH_CGROUP, "/web.service"));
}

Test(watches, a_process_outside_a_service_goes_by_its_own_name) {
    g_autofree char *service =
        candidate_service(&(Candidate){.name = "php", .cgroups = "0::/system.slice/web.service/a\n"});
    cr_assert_str_eq(service, "web");
    g_autofree char *own = candidate_service(&(Candidate){.name = "vim", .cgroups = "0::/user@1.service/tty.scope\n"});
    cr_assert_str_eq(own, "vim");
}

Test(watches, ended_threads_get_their_samples_first_and_never_more_than_they_lived) {
    static const int64_t expected[][4] = {{-5, 0, 0, 0}, {100, 100, 0, 0}, {252, 225, 2, 25}, {9000, 400, 4, 1000}};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        LastStretch ended[] = {{.lived_ns = 400, .sampled_ns = 200}, {.lived_ns = 4}, {.lived_ns = 1000}};
        family_divide(expected[i][0], 100, ended, G_N_ELEMENTS(ended));
        for (size_t j = 0; j < G_N_ELEMENTS(ended); j++)
            cr_assert_eq(ended[j].running_ns, expected[i][j + 1], "row %zu has %ld", i, ended[j].running_ns);
    }
}
