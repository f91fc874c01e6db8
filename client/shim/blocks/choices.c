/* The callbacks for switches and indirect calls, which count each case and each target exactly. */
#include "client/shim/blocks/cursor.h"
#include "client/shim/core/modules.h"
#include "client/shim/probes/visit.h"

enum { MOST_UNLISTED_VALUES = 256 /* of a switch that are remembered */ };

/* As the compiler gives them. */
typedef struct {
    uint64_t count, bits, values[];
} Cases;

typedef struct {
    WireAddress site;
    WireChoice *others, *more_between;
    uint32_t unlisted_values;
} Switch;

static WireChoice *add_choice(Coverage *coverage, WireChoice choice) {
    Lane *lane = coverage->lane;
    WireChoice *wire = lane_reserve_record(lane, &lane->blocks->choices, sizeof *wire);
    if (wire) {
        *wire = choice;
        table_publish(&lane->blocks->choices);
    }
    return wire;
}

static void link_choice(Coverage *coverage, uint64_t value, uintptr_t site, WireChoice *choice) {
    if (choice && links_make_room(&coverage->choices))
        links_add(&coverage->choices, (Link){.from = value, .to = site, .target = choice});
}

/* A switch's own entry is under the inverse of its address, which no site has. */
static Switch *find_switch(const Links *choices, uintptr_t site) { return links_find(choices, 0, ~site)->record; }

static Switch *add_switch(Coverage *coverage, uintptr_t site, const Cases *cases) {
    Switch *found = links_make_room(&coverage->choices) ? arena_allocate_small(&coverage->arena, sizeof *found) : NULL;
    if (!found || !modules_locate(coverage->region, site, true, &found->site) ||
        !(found->others = add_choice(coverage, (WireChoice){.site = found->site, .kind = WIRE_CHOICE_DEFAULT})))
        return NULL;
    links_add(&coverage->choices, (Link){.to = ~site, .record = found});
    for (uint64_t i = 0; i < cases->count; i++)
        link_choice(coverage, cases->values[i], site,
                    add_choice(coverage, (WireChoice){found->site, cases->values[i], WIRE_CHOICE_CASE,
                                                      (uint32_t)cases->bits, 0}));
    return found;
}

static bool lies_between(const Cases *cases, uint64_t value) {
    return cases->count > 1 && value - cases->values[0] < cases->values[cases->count - 1] - cases->values[0];
}

static WireChoice *choose_unlisted(Coverage *coverage, Switch *found, uintptr_t site, uint64_t value,
                                   const Cases *cases) {
    if (found->unlisted_values >= MOST_UNLISTED_VALUES)
        return lies_between(cases, value) ? found->more_between : found->others;
    if (found->unlisted_values + 1 == MOST_UNLISTED_VALUES &&
        !(found->more_between =
              add_choice(coverage, (WireChoice){.site = found->site, .kind = WIRE_CHOICE_MORE_BETWEEN_CASES})))
        return NULL;
    found->unlisted_values++;
    WireChoice between = {found->site, value, WIRE_CHOICE_BETWEEN_CASES, (uint32_t)cases->bits, 0};
    WireChoice *choice = lies_between(cases, value) ? add_choice(coverage, between) : found->others;
    link_choice(coverage, value, site, choice);
    return choice;
}

__attribute__((noinline)) static void profshim_switch_slowly(uint64_t value, const Cases *cases, uintptr_t site) {
    Switch *found = find_switch(block_cursor.choices, site);
    if (found && found->unlisted_values >= MOST_UNLISTED_VALUES) {
        machine_increment(lies_between(cases, value) ? &found->more_between->count : &found->others->count);
        return;
    }
    Hook hook = HOOK_HERE;
    Quiet quiet;
    Coverage *coverage = cursor_enter(&hook, &quiet);
    if (!coverage)
        return;
    if ((found = find_switch(coverage->choices.current, site)) || (found = add_switch(coverage, site, cases))) {
        WireChoice *choice = links_find(coverage->choices.current, value, site)->target;
        if (choice || (choice = choose_unlisted(coverage, found, site, value, cases)))
            machine_increment(&choice->count);
    }
    cursor_leave(quiet);
}

__attribute__((noinline)) static void profshim_target_slowly(uintptr_t callee, uintptr_t site) {
    Hook hook = HOOK_HERE;
    Quiet quiet;
    Coverage *coverage = cursor_enter(&hook, &quiet);
    if (!coverage)
        return;
    WireChoice *choice = links_find(coverage->choices.current, callee, site)->target,
               fresh = {.kind = WIRE_CHOICE_TARGET};
    if (!choice && links_make_room(&coverage->choices) && modules_locate(coverage->region, site, true, &fresh.site) &&
        modules_locate(coverage->region, callee, true, &fresh.value))
        link_choice(coverage, callee, site, choice = add_choice(coverage, fresh));
    if (choice)
        machine_increment(&choice->count);
    cursor_leave(quiet);
}

static inline bool count_known(uint64_t value, uintptr_t site) {
    Link link = links_read(block_cursor.choices, value, site);
    if (likely(link.to))
        machine_increment(&((WireChoice *)link.target)->count);
    return link.to;
}

PUBLIC void __sanitizer_cov_trace_switch(uint64_t value, void *cases) {
    uintptr_t site = (uintptr_t)__builtin_return_address(0);
    if (!count_known(value, site))
        profshim_switch_slowly(value, cases, site);
}

PUBLIC void __sanitizer_cov_trace_pc_indir(uintptr_t callee) {
    uintptr_t site = (uintptr_t)__builtin_return_address(0);
    if (!count_known(callee, site))
        profshim_target_slowly(callee, site);
}

/* Guards and tables are not needed, since a block is known by its address. */
PUBLIC void __sanitizer_cov_trace_pc_guard_init(void *first, void *end) { (void)first, (void)end; }
PUBLIC void __sanitizer_cov_pcs_init(const void *first, const void *end) { (void)first, (void)end; }
