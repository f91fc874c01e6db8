#include "client/shim/blocks/stays.h"

/* A stay that is known to be only a part is given one jump too many. profd then finds that the stays' jumps do not add
 * up, and shows no least and most for that loop. */
enum { SPOILING_JUMPS = 1 };

typedef struct Ending {
    struct Ending *next;
    WireAddress exit;
    WireStays *wire;
} Ending;

__attribute__((cold)) static Ending *add_ending(Coverage *coverage, Loop *loop, WireAddress exit) {
    Lane *lane = coverage->lane;
    Quiet quiet = quiet_begin();
    Ending *ending = arena_allocate_small(&coverage->arena, sizeof *ending);
    WireStays *wire = ending ? lane_reserve_record(lane, &lane->blocks->stays, sizeof *wire) : NULL;
    if (wire) {
        wire->header = loop->header->located;
        wire->exit = exit;
        table_publish(&lane->blocks->stays);
        *ending = (Ending){loop->endings, exit, wire};
        loop->endings = ending;
    }
    quiet_end(quiet);
    return wire ? ending : NULL;
}

static void close_innermost(Coverage *coverage, Loop *loop) {
    Stay *stay = loop->innermost;
    loop->stay_sp = 0;
    loop->innermost = stay->outer;
    signal_fence();
    stay->outer = loop->spare;
    loop->spare = stay;
    uint64_t jumps = PEEK(stay->wire->jumps_back);
    WireAddress exit = stay->has_exited ? PEEK(stay->wire->exit) : 0;
    Ending *ending = loop->endings;
    while (ending && ending->exit != exit)
        ending = ending->next;
    if (unlikely(!ending) && !(ending = add_ending(coverage, loop, exit)))
        return;
    WireStays *stays = ending->wire;
    if (jumps - 1 < PEEK(stays->fewest_jumps) - 1)
        POKE(stays->fewest_jumps, jumps);
    if (jumps > PEEK(stays->most_jumps))
        POKE(stays->most_jumps, jumps);
    POKE(stay->wire->jumps_back, 0);
    RAISE(stays->jumps_back, jumps);
    RAISE(stays->stays, 1);
}

static void close_below(Coverage *coverage, Loop *loop, uintptr_t sp) {
    while (loop->innermost && loop->innermost->sp < sp)
        close_innermost(coverage, loop);
}

__attribute__((cold)) static void add_spare(Coverage *coverage, Loop *loop) {
    Lane *lane = coverage->lane;
    Quiet quiet = quiet_begin();
    Stay *stay = arena_allocate_small(&coverage->arena, sizeof *stay);
    if (stay && (stay->wire = lane_reserve_record(lane, &lane->blocks->open_stays, sizeof *stay->wire))) {
        stay->wire->header = loop->header->located;
        table_publish(&lane->blocks->open_stays);
        loop->spare = stay;
    }
    quiet_end(quiet);
}

static Stay *open_stay(Coverage *coverage, Loop *loop) {
    if (unlikely(!loop->spare))
        add_spare(coverage, loop);
    Stay *stay = loop->spare;
    if (!stay)
        return NULL;
    loop->spare = stay->outer;
    signal_fence();
    stay->outer = loop->innermost;
    POKE(stay->wire->jumps_at_exit, 0);
    POKE(stay->wire->jumps_back, loop->has_unseen_start ? SPOILING_JUMPS : 0);
    return loop->innermost = stay;
}

static void go_round(Coverage *coverage, Loop *loop, uintptr_t sp) {
    close_below(coverage, loop, sp);
    Stay *stay = loop->innermost;
    /* Deeper than where the loop was last entered is no new call, but the same one after alloca(). */
    if ((!stay || (stay->sp != sp && sp >= loop->entry_sp) || (stay->sp != sp && stay->has_exited)) &&
        !(stay = open_stay(coverage, loop)))
        return;
    stay->sp = sp;
    stay->has_exited = false;
    RAISE(stay->wire->jumps_back, 1);
    loop->jumps_back = &stay->wire->jumps_back;
    signal_fence();
    loop->stay_sp = sp;
}

static void leave(Coverage *coverage, Loop *loop, const Block *from, uintptr_t sp) {
    close_below(coverage, loop, sp);
    Stay *stay = loop->innermost;
    if (!stay || stay->sp != sp)
        return;
    loop->stay_sp = 0;
    stay->has_exited = true;
    POKE(stay->wire->exit, from->located);
    POKE(stay->wire->jumps_at_exit, PEEK(stay->wire->jumps_back));
}

void stays_note_jump(Coverage *coverage, const Jump *jump, uintptr_t sp) {
    for (const Membership *inside = jump->from ? jump->from->memberships : NULL; inside; inside = inside->next)
        if (!graph_is_member(jump->to, inside->loop))
            leave(coverage, inside->loop, jump->from, sp);
    Loop *loop = jump->to->loop;
    if (jump->goes_back) {
        go_round(coverage, loop, sp);
    } else if (loop) {
        close_below(coverage, loop, sp + 1);
        loop->entry_sp = sp;
        loop->has_unseen_start = false;
    }
}

void stays_close_all(Coverage *coverage) {
    for (Loop *loop = coverage->newest_loop; loop; loop = loop->previous)
        close_below(coverage, loop, UINTPTR_MAX);
}

void stays_interrupt(Coverage *coverage) {
    for (Loop *loop = coverage->newest_loop; loop; loop = loop->previous) {
        loop->has_unseen_start = true;
        if (loop->innermost && !loop->innermost->has_exited)
            RAISE(loop->innermost->wire->jumps_back, SPOILING_JUMPS);
    }
    stays_close_all(coverage);
}

void stays_disown(Coverage *coverage) {
    for (Loop *loop = coverage->newest_loop; loop; loop = loop->previous)
        *loop = (Loop){.jumps_back = loop->jumps_back,
                       .header = loop->header,
                       .previous = loop->previous,
                       .has_unseen_start = true};
}
