#include "client/shim/adjoint/sites.h"

typedef struct Site {
    struct Site *next;
    const Name *callee, *file;
    uint32_t line;
    CheckpointSite site;
} Site;

/* The old array stays, so that an interrupted event is left with no bad pointer. */
static void *resize(Checkpointing *state, void *memory, size_t old_size, size_t new_size) {
    Lane *lane = ((Adjoint *)state)->lane;
    Setup setup = lane_setup_begin(lane);
    volatile char *larger = arena_allocate(&lane->arena, new_size);
    for (size_t i = 0; larger && i < old_size; i++)
        larger[i] = ((const char *)memory)[i];
    lane_setup_end(lane, setup);
    return (void *)larger;
}

Adjoint *sites_of_lane(Lane *lane) {
    if (likely(lane->adjoint))
        return lane->adjoint;
    Setup setup = lane_setup_begin(lane);
    Adjoint *adjoint = lane->adjoint = arena_allocate(&lane->arena, sizeof *adjoint);
    if (adjoint) {
        adjoint->state.resize = resize;
        adjoint->state.doubts = lane->counts_only ? WIRE_CHECKPOINT_LACKS_TIMES : 0;
        adjoint->lane = lane;
        adjoint->checkpoints.wire = &lane->wire->checkpoints;
    }
    lane_setup_end(lane, setup);
    return adjoint;
}

/* A checkpointed piece of code has no callee. */
CheckpointName sites_callee_name(const char *callee) {
    callee = callee && *callee ? callee : "[code]";
    return (CheckpointName){callee, text_cut_length(callee, WIRE_NAME_SIZE - 1)};
}

/* The end of a long path says more than its start. */
static const char *end_of_path(const char *path) {
    size_t length = text_cut_length(path, SIZE_MAX), start = length < WIRE_NAME_SIZE ? 0 : length - WIRE_NAME_SIZE + 1;
    while (start && (path[start] & 0xc0) == 0x80)
        start++;
    return path + start;
}

static Site *add(Adjoint *adjoint, Site **chain, Site key) {
    Lane *lane = adjoint->lane;
    WireAddress callee = names_publish(lane->region, key.callee);
    WireAddress file = key.file ? names_publish(lane->region, key.file) : 0;
    Site *site = callee && (file || !key.file) ? arena_allocate_small(&lane->arena, sizeof *site) : NULL;
    WireCheckpoint *wire = site ? lane_reserve_record(lane, &adjoint->checkpoints, sizeof *wire) : NULL;
    if (!wire)
        return NULL;
    wire->callee = callee;
    wire->file = file;
    wire->line = key.line;
    *site = key;
    site->next = *chain;
    checkpointing_add_site(&adjoint->state, &site->site, sites_callee_name(names_text(key.callee)), wire);
    table_publish(&adjoint->checkpoints);
    return *chain = site;
}

CheckpointSite *sites_find(Adjoint *adjoint, const char *callee, const char *file, uint32_t line) {
    Lane *lane = adjoint->lane;
    bool has_file = file && *file;
    Site key = {.callee = names_find(lane, sites_callee_name(callee).text),
                .file = has_file ? names_find(lane, end_of_path(file)) : NULL,
                .line = line};
    if (!key.callee || (has_file && !key.file))
        return NULL;
    Site **chain = &adjoint->chains[(hash_word((uintptr_t)key.callee + line) >> 40) % ADJOINT_CHAINS];
    Site *site = *chain;
    while (site && (site->callee != key.callee || site->file != key.file || site->line != line))
        site = site->next;
    if (!site) {
        Setup setup = lane_setup_begin(lane);
        site = add(adjoint, chain, key);
        lane_setup_end(lane, setup);
    }
    return site ? &site->site : NULL;
}
