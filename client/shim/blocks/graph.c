#include "client/shim/blocks/graph.h"

#include "client/shim/core/modules.h"

enum { BLOCK_KEY, FUNCTION_KEY, LONGEST_PROLOGUE = 1024 };

static const Loop no_loop;

static void *allocate(Coverage *coverage, size_t size) { return arena_allocate_small(&coverage->arena, size); }

/* A function's first block is the first that is met in it. A part that the compiler split off starts with a frame. */
static bool enters_function(Coverage *coverage, uintptr_t address, uintptr_t start) {
    if (!start || links_find(coverage->blocks.current, FUNCTION_KEY, start)->to || !links_make_room(&coverage->blocks))
        return false;
    links_add(&coverage->blocks, (Link){.from = FUNCTION_KEY, .to = start});
    FrameRule at_start = frame_rule_find(start + 1);
    return address - start < LONGEST_PROLOGUE && at_start.base == FRAME_BASE_STACK_POINTER &&
           at_start.offset == sizeof(uintptr_t);
}

static Block *find_block(const Coverage *coverage, uintptr_t address) {
    return address ? links_find(coverage->blocks.current, BLOCK_KEY, address)->record : NULL;
}

static Block *add_block(Coverage *coverage, uintptr_t address, Block *parent) {
    uintptr_t function = frame_rule_find(address).code_start;
    bool is_entry = enters_function(coverage, address, function);
    Block *block = links_make_room(&coverage->blocks) ? allocate(coverage, sizeof *block) : NULL;
    if (!block)
        return NULL;
    *block = (Block){.address = address, .is_entry = is_entry, .parent = is_entry ? NULL : parent};
    block->depth = block->parent ? parent->depth + 1 : 0;
    links_add(&coverage->blocks, (Link){.from = BLOCK_KEY, .to = address, .record = block});
    return block;
}

WireAddress graph_locate(Coverage *coverage, Block *block) {
    if (block->epoch != coverage->epoch && !modules_locate(coverage->region, block->address, true, &block->located))
        return 0;
    block->epoch = coverage->epoch;
    return block->located;
}

static bool leaves_a_loop(const Jump *jump) {
    for (const Membership *inside = jump->from ? jump->from->memberships : NULL; inside; inside = inside->next)
        if (!graph_is_member(jump->to, inside->loop))
            return true;
    return false;
}

bool graph_is_watched(const Coverage *coverage, const Jump *jump) {
    return coverage->is_tracing || jump->to->loop || leaves_a_loop(jump);
}

static void judge(Coverage *coverage, Jump *jump) {
    bool is_plain = jump->goes_back && !coverage->is_tracing && !leaves_a_loop(jump);
    jump->plain_loop = is_plain ? jump->to->loop : &no_loop;
    uintptr_t from = jump->from ? jump->from->address : 0;
    Link *link = links_find_jump(coverage->jumps.current, from, jump->to->address);
    if (link->to)
        link->from = graph_is_watched(coverage, jump) ? ~from : from;
}

static bool join(Coverage *coverage, Block *block, Loop *loop) {
    Membership *membership = graph_is_member(block, loop) ? NULL : allocate(coverage, sizeof *membership);
    if (!membership)
        return false;
    *membership = (Membership){loop, block->memberships};
    block->memberships = membership;
    for (Jump *jump = block->in; jump; jump = jump->next_in)
        judge(coverage, jump);
    for (Jump *jump = block->out; jump; jump = jump->next_out)
        judge(coverage, jump);
    return true;
}

/* A member is first reached through its header, which keeps a loop with a second way in from spreading further. */
static void spread(Coverage *coverage, Block *last, Loop *loop) {
    Block *waiting = last->depth > loop->header->depth && join(coverage, last, loop) ? last : NULL;
    for (last->next_to_mark = NULL; waiting;) {
        const Block *block = waiting;
        waiting = block->next_to_mark;
        for (const Jump *jump = block->in; jump; jump = jump->next_in)
            if (jump->from && jump->from->depth > loop->header->depth && join(coverage, jump->from, loop)) {
                jump->from->next_to_mark = waiting;
                waiting = jump->from;
            }
    }
}

static bool descends_from(const Block *block, const Block *ancestor) {
    while (block->depth > ancestor->depth)
        block = block->parent;
    return block == ancestor;
}

static void find_loops(Coverage *coverage, Jump *jump) {
    Block *header = jump->to;
    bool goes_back = descends_from(jump->from, header);
    if (goes_back && !header->loop && (header->loop = allocate(coverage, sizeof *header->loop))) {
        *header->loop = (Loop){.header = header, .previous = coverage->newest_loop};
        coverage->newest_loop = header->loop;
        join(coverage, header, header->loop);
    }
    jump->goes_back = goes_back && header->loop;
    for (const Membership *inside = header->memberships; inside; inside = inside->next)
        if (inside->loop != header->loop || goes_back)
            spread(coverage, jump->from, inside->loop);
}

static Jump *find_or_add_jump(Coverage *coverage, Block *from, Block *to) {
    Jump *jump = from ? from->out : to->in;
    while (jump && (jump->from != from || jump->to != to))
        jump = from ? jump->next_out : jump->next_in;
    if (jump || !(jump = allocate(coverage, sizeof *jump)))
        return jump;
    *jump = (Jump){.from = from, .to = to, .next_in = to->in, .next_out = from ? from->out : NULL};
    to->in = jump;
    if (from) {
        from->out = jump;
        find_loops(coverage, jump);
    }
    judge(coverage, jump);
    return jump;
}

static bool publish(Coverage *coverage, Jump *jump) {
    Lane *lane = coverage->lane;
    WireAddress from = jump->from ? graph_locate(coverage, jump->from) : 0, to = graph_locate(coverage, jump->to);
    WireJump *wire = to ? lane_reserve_record(lane, &lane->blocks->jumps, sizeof *wire) : NULL;
    if (!wire)
        return false;
    wire->from = from;
    wire->to = to;
    table_publish(&lane->blocks->jumps);
    jump->wire = wire;
    jump->epoch = coverage->epoch;
    return true;
}

Jump *graph_link(Coverage *coverage, uintptr_t from, uintptr_t to) {
    Block *source = find_block(coverage, from), *target = find_block(coverage, to);
    if (!target && !(target = add_block(coverage, to, source)))
        return NULL;
    Jump *jump = find_or_add_jump(coverage, target->is_entry ? NULL : source, target);
    if (!jump || (jump->epoch != coverage->epoch && !publish(coverage, jump)))
        return NULL;
    /* A block that ran only during a pause may yet become known, so a jump from it gets no link. */
    if ((target->is_entry || source || !from) && links_make_room(&coverage->jumps))
        links_add(&coverage->jumps,
                  (Link){graph_is_watched(coverage, jump) ? ~from : from, to, &jump->wire->count, jump});
    return jump;
}
