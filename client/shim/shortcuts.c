#include "client/shim/shortcuts.h"

#include <string.h>

enum { FEWEST = 256, MOST = 16384, PER_NODE = 8, GROWTH = 4 };

void shortcuts_start(Lane *lane) {
    static Shortcut none;
    lane->shortcuts = &none;
}

void shortcuts_make_room(Lane *lane) {
    size_t count = (size_t)lane->shortcut_mask + 1;
    if ((size_t)++lane->counted_nodes * PER_NODE <= count || count >= MOST)
        return;
    count = count < FEWEST ? FEWEST : count * GROWTH;
    Setup setup = lane_setup_begin(lane);
    Shortcut *shortcuts = arena_allocate(&lane->arena, count * sizeof *shortcuts);
    if (shortcuts) {
        lane->shortcuts = shortcuts;
        lane->shortcut_mask = (uint32_t)count - 1;
    }
    lane_setup_end(lane, setup);
}

void shortcuts_clear(Lane *lane) {
    if (lane->shortcut_mask)
        memset(lane->shortcuts, 0, (lane->shortcut_mask + 1) * sizeof *lane->shortcuts);
}
