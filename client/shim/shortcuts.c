#include "client/shim/shortcuts.h"

#include <string.h>

enum { FEWEST = 128, MOST = 8192, PER_NODE = 2, GROWTH = 4 }; /* pairs */
enum { PAIR_BYTES = 2 * sizeof(Shortcut) };

void shortcuts_start(Lane *lane) {
    static alignas(PAIR_BYTES) Shortcut none[2];
    lane->shortcuts = none;
}

void shortcuts_make_room(Lane *lane) {
    size_t count = (size_t)lane->shortcut_mask + 1;
    if ((size_t)++lane->counted_nodes * PER_NODE <= count || count >= MOST)
        return;
    count = count < FEWEST ? FEWEST : count * GROWTH;
    Setup setup = lane_setup_begin(lane);
    Shortcut *shortcuts = arena_allocate(&lane->arena, count * PAIR_BYTES + sizeof(Shortcut));
    if (shortcuts) {
        lane->shortcuts = shortcuts + ((uintptr_t)shortcuts % PAIR_BYTES != 0);
        lane->shortcut_mask = (uint32_t)count - 1;
    }
    lane_setup_end(lane, setup);
}

void shortcuts_clear(Lane *lane) {
    if (lane->shortcut_mask)
        memset(lane->shortcuts, 0, ((size_t)lane->shortcut_mask + 1) * PAIR_BYTES);
}
