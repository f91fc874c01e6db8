#include "daemon/symbols/unwinding/snapshot.h"

#include <string.h>

/* The chain does not say where its frames lie, so they get addresses that no program has. These are far apart, so that
 * a function that keeps no frame pointer reads nothing there, and its caller is not silently left out. */
#define STAND_INS (UINT64_C(1) << 62)
#define STAND_IN_SPACING (UINT64_C(1) << 40)

static bool read_copy(const Snapshot *snapshot, uint64_t address, unsigned size, uint64_t *word) {
    uint64_t offset = address - snapshot->registers[REGISTER_SP];
    if (snapshot->stack_size < size || offset > snapshot->stack_size - size)
        return false;
    *word = 0;
    memcpy(word, snapshot->stack + offset, size);
    return true;
}

static bool read_chain(const Snapshot *snapshot, uint64_t address, unsigned size, uint64_t *word) {
    uint64_t link = 0, frame = snapshot->registers[REGISTER_BP];
    if (address >= STAND_INS) {
        link = (address - STAND_INS) / STAND_IN_SPACING;
        frame = STAND_INS + link * STAND_IN_SPACING;
    } else {
        while (link < snapshot->chain_length && read_copy(snapshot, frame + size, size, &(uint64_t){0}) &&
               read_copy(snapshot, frame, size, &frame))
            link++;
    }
    if (link >= snapshot->chain_length || (address != frame && address != frame + size))
        return false;
    *word = address == frame ? STAND_INS + (link + 1) * STAND_IN_SPACING : snapshot->chain[link];
    return true;
}

bool snapshot_read(const Snapshot *snapshot, uint64_t address, unsigned size, uint64_t *word) {
    return read_copy(snapshot, address, size, word) || read_chain(snapshot, address, size, word);
}
