#include "daemon/regions/lock_uses.h"

#include <criterion/criterion.h>

/* Each new key would cost the daemon memory, so a program could otherwise take any amount with one record. */
Test(lock_uses, a_record_whose_key_is_rewritten_founds_no_further_group) {
    g_autoptr(Run) run = run_new(&(WireUuid){0}, 0);
    g_autofree WireTableBlock *block = g_malloc0(WIRE_BLOCK_SIZE);
    WireLockUse *use = (WireLockUse *)block->records;
    CollectedLane lane = {.lock_uses = {.record_size = sizeof *use,
                                        .view = {.blocks = g_ptr_array_new(), .count = 1},
                                        .seen = g_array_set_size(g_array_new(FALSE, TRUE, sizeof *use), 1),
                                        .changed_parts = g_hash_table_new(NULL, NULL)}};
    g_ptr_array_add(lane.lock_uses.view.blocks, block);
    g_autoptr(GPtrArray) lanes = g_ptr_array_new();
    g_ptr_array_add(lanes, &lane);
    Collection collection = {.run = run, .names = names_new(NULL, run, NULL), .lock_uses = lock_uses_new()};
    for (uint32_t group = 1; group <= 2; group++) {
        use->key = (WireLockUseKey){.group = group, .kind = WIRE_MUTEX, .taking = {0x1000}};
        lock_uses_collect(collection.lock_uses, run, collection.names, lanes);
    }
    cr_assert_not_null(lock_uses_row(&collection, &(WireWaitKey){.lock_kind = WIRE_MUTEX, .lock_group = 1}));
    cr_assert_null(lock_uses_row(&collection, &(WireWaitKey){.lock_kind = WIRE_MUTEX, .lock_group = 2}));
    lock_uses_free(collection.lock_uses);
    names_free(collection.names);
    meter_clear(&lane.lock_uses);
}
