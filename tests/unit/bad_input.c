#include "tests/fuzz/trials.h"
#include "tests/support/sandbox.h"

TestSuite(bad_input, .timeout = 240);

static void try_seeded_bytes(void (*trial)(const uint8_t *, size_t), int rounds) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < rounds; round++) {
        uint8_t bytes[256];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)g_rand_int(random);
        trial(bytes, round % sizeof bytes);
    }
}

Test(bad_input, a_spoilt_region_fails_no_commit_and_changes_no_other_run) { try_seeded_bytes(region_trial, 500); }

Test(bad_input, spoilt_messages_leave_the_daemon_answering_and_holding_nothing) {
    try_seeded_bytes(message_trial, 200);
}

Test(bad_input, a_spoilt_import_is_refused_at_a_place_or_adds_up) { try_seeded_bytes(import_trial, 5000); }

Test(bad_input, no_patch_covers_a_target_in_a_random_module) { try_seeded_bytes(planner_trial, 2000); }
