#include "schema/wire/classic_events.h"

#include <criterion/criterion.h>
#include <glib.h>

enum { SITES = 5, SCHEDULED = SITES, NO_SITE = -1 };

static Checkpointing state;
static CheckpointSite sites[SITES + 1];
static WireCheckpoint totals[SITES + 1];
static size_t most_bytes = SIZE_MAX;

static void *resize(Checkpointing *unused, void *memory, size_t old_size, size_t new_size) {
    (void)unused, (void)old_size;
    return new_size <= most_bytes ? g_realloc(memory, new_size) : NULL;
}

static void start_afresh(void) {
    g_free(state.pending);
    g_free(state.repeats);
    g_free(state.peaks.alternatives);
    state = (Checkpointing){.resize = resize};
    memset(totals, 0, sizeof totals);
    for (int i = 0; i <= SITES; i++)
        checkpointing_add_site(&state, &sites[i], (CheckpointName){&"abcdef"[i], 1}, &totals[i]);
}

TestSuite(checkpointing, .init = start_afresh, .fini = start_afresh);

/* A made-up program. All about a call follows from its seed, so that it can be run again in another way. */
typedef struct {
    int site, callees, depth;
    int64_t snapshot, tape, repeats;
    uint64_t seed;
} Call;

static int64_t bytes, peak;
static int off; /* events are fired only while this is NO_SITE */

static Call callee_of(Call call, int index) {
    uint64_t seed = (call.seed + (uint64_t)index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    seed ^= seed >> 29;
    return (Call){.site = (int)(seed % SITES),
                  .callees = call.depth < 4 ? (int)(seed >> 8 & 3) : 0,
                  .depth = call.depth + 1,
                  .snapshot = (int64_t)(seed >> 16 & 127),
                  .tape = (int64_t)(seed >> 24 & 127),
                  .repeats = (seed >> 32 & 7) == 0,
                  .seed = seed};
}

static int64_t unit = 1; /* bytes in each of the program's */

/* In 32 bits, as Tapenade tells it. */
static CheckpointMoment told(void) { return (CheckpointMoment){0, (uint32_t)(bytes * unit)}; }

static void move(int64_t change) {
    bytes += change;
    peak = MAX(peak, bytes);
}

static void fire(CheckpointStep step, Call call) {
    if (off == NO_SITE && step == CHECKPOINT_WRITE)
        checkpointing_begin(&state, &sites[call.site], told());
    else if (off == NO_SITE)
        checkpointing_step(&state, step, sites[call.site].callee, told());
}

static void sweep_forward(Call call) {
    for (int i = 0; i < call.callees; i++) {
        Call callee = callee_of(call, i);
        if (callee.site == off) {
            sweep_forward(callee);
            continue;
        }
        fire(CHECKPOINT_WRITE, callee);
        move(callee.snapshot);
        fire(CHECKPOINT_ADVANCE, callee);
        fire(CHECKPOINT_WAIT, callee);
    }
    move(call.tape);
}

static void run_adjoint(Call call);

static void sweep_backward(Call call) {
    int64_t start = bytes;
    if (call.repeats && off == NO_SITE)
        checkpointing_start_repeat(&state);
    for (int round = 0; round <= call.repeats; round++) {
        if (round && off == NO_SITE) {
            checkpointing_reset_repeat(&state);
            checkpointing_end_repeat(&state);
        }
        bytes = start - call.tape;
        for (int i = call.callees - 1; i >= 0; i--) {
            Call callee = callee_of(call, i);
            if (callee.site == off) {
                sweep_backward(callee);
                continue;
            }
            fire(CHECKPOINT_READ, callee);
            move(-callee.snapshot);
            fire(CHECKPOINT_REVERSE, callee);
            run_adjoint(callee);
            fire(CHECKPOINT_END, callee);
        }
    }
}

static void run_adjoint(Call call) {
    sweep_forward(call);
    if (off == NO_SITE)
        checkpointing_turn(&state, true, told());
    sweep_backward(call);
}

static int64_t peak_of_program(uint64_t seed, int site_off) {
    off = site_off;
    peak = 0;
    for (int gradient = 0; gradient < 3; gradient++)
        run_adjoint(callee_of((Call){.seed = seed << 8}, gradient));
    return peak;
}

static void assert_predictions(int64_t (*peak_of)(uint64_t seed, int site_off), int unpredicted_site) {
    for (uint64_t seed = 0; seed < 3000; seed++) {
        start_afresh();
        int64_t usual = peak_of(seed, NO_SITE) * unit;
        for (int site = 0; site < SITES; site++) {
            const WireCheckpoint *figures = &totals[site];
            if (figures->occurrences &&
                (figures->flags != WIRE_CHECKPOINT_IS_PREDICTED || (int64_t)figures->run_peak_bytes != usual ||
                 (int64_t)figures->predicted_peak_bytes != peak_of(seed, site) * unit))
                cr_assert_fail("seed %lu, site %d", seed, site);
        }
        cr_assert(unpredicted_site == NO_SITE || totals[unpredicted_site].flags & WIRE_CHECKPOINT_LOST_TRACK);
    }
}

Test(checkpointing, thousands_of_programs_reach_the_predicted_peak_without_each_site) {
    assert_predictions(peak_of_program, NO_SITE);
}

Test(checkpointing, they_do_so_with_stacks_of_many_times_4_gib) {
    unit = 15 << 20; /* so that no two pushes in a row come to 4 GiB */
    assert_predictions(peak_of_program, NO_SITE);
    cr_assert_gt(peak_of_program(1, NO_SITE) * unit, INT64_C(1) << 32);
}

/* Reverses the time steps from `first` up to `end`, whose first one's snapshot is on the stack. */
static void reverse_steps(uint64_t seed, int first, int end) {
    const Call loop = {.site = SCHEDULED};
    while (end > first) {
        int middle = (first + end) / 2;
        fire(CHECKPOINT_READ, loop);
        if (middle == first) {
            fire(CHECKPOINT_REVERSE, loop);
            run_adjoint(callee_of((Call){.seed = seed << 8, .depth = 2}, first));
            fire(CHECKPOINT_END, loop);
            return;
        }
        for (int step = first; step < middle; step++) {
            fire(CHECKPOINT_ADVANCE, loop);
            fire(CHECKPOINT_WAIT, loop);
        }
        bool takes_snapshot = seed >> (middle % 8) & 1;
        if (takes_snapshot) {
            fire(CHECKPOINT_WRITE, loop);
            move(50);
        }
        reverse_steps(seed, middle, end);
        move(takes_snapshot ? -50 : 0);
        end = middle;
    }
}

static int64_t peak_of_binomial_program(uint64_t seed, int site_off) {
    off = site_off;
    peak = 0;
    fire(CHECKPOINT_WRITE, (Call){.site = SCHEDULED});
    move(50);
    reverse_steps(seed, 0, 7);
    move(-50);
    return peak;
}

Test(checkpointing, a_binomial_schedule_takes_away_only_its_own_sites_prediction) {
    assert_predictions(peak_of_binomial_program, SCHEDULED);
}

static void classic(ClassicEvent event, const char *name, uint64_t ticks, int64_t size) {
    if (event == CLASSIC_BEGIN_SNAPSHOT)
        checkpointing_begin(&state, &sites[*name - 'a'], (CheckpointMoment){ticks, size});
    else
        classic_event(&state, event, (CheckpointName){name, strlen(name)}, (CheckpointMoment){ticks, size});
}

static void checkpoint_until_its_turn(bool ends_plain_run) {
    classic(CLASSIC_BEGIN, "top_b", 0, 0);
    classic(CLASSIC_BEGIN_SNAPSHOT, "a", 1, 8);
    classic(CLASSIC_END_SNAPSHOT, "a", 3, 24);
    classic(CLASSIC_BEGIN, "a", 4, 24);
    classic(CLASSIC_END, "a", 5, 24);
    if (ends_plain_run)
        classic(CLASSIC_END_PLAIN_RUN, "a", 10, 24);
    classic(CLASSIC_END_FORWARD, "top_b", 20, 64);
    classic(CLASSIC_BEGIN, "a_b0", 100, 8);
    classic(CLASSIC_END_FORWARD, "split_fwd", 110, 16);
    classic(CLASSIC_END_FORWARD, "a_b0", 130, 108);
}

Test(checkpointing, classic_events_give_each_phase_its_ticks) {
    checkpoint_until_its_turn(true);
    classic(CLASSIC_END, "a_b0", 200, 8);
    const WireCheckpoint expected = {.flags = WIRE_CHECKPOINT_IS_PREDICTED,
                                     .occurrences = 1,
                                     .forward_ticks = 30,
                                     .backward_ticks = 70,
                                     .snapshot_ticks = 2,
                                     .recompute_ticks = 7,
                                     .saved_ticks = 9,
                                     .tape_bytes = 100,
                                     .snapshot_bytes = 16,
                                     .peak_bytes = 108,
                                     .run_peak_bytes = 108,
                                     .predicted_peak_bytes = 148};
    cr_assert_arr_eq(&totals[0], &expected, sizeof expected);
}

Test(checkpointing, an_end_in_the_past_ends_nothing_and_a_plain_run_without_an_end_has_no_time) {
    checkpoint_until_its_turn(false);
    classic(CLASSIC_END, "a_b0", 100, 8);
    cr_assert_eq(totals[0].flags, WIRE_CHECKPOINT_LACKS_RECOMPUTE);
    cr_assert_eq(totals[0].backward_ticks, 0);
}

Test(checkpointing, refused_memory_withdraws_the_predictions) {
    most_bytes = 16 * sizeof(PendingCheckpoint);
    for (int i = 0; i < 17; i++)
        classic(CLASSIC_BEGIN_SNAPSHOT, "a", 0, 0);
    cr_assert_eq(totals[1].flags, WIRE_CHECKPOINT_LOST_TRACK);
    cr_assert_eq(totals[0].occurrences, 17);
}

Test(checkpointing, events_in_any_order_leave_it_usable) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t begun = 0;
    for (uint64_t ticks = 0; ticks < 1000000; ticks++) {
        CheckpointMoment now = {ticks, g_rand_int_range(random, 0, 1000)};
        const PendingCheckpoint *top = checkpointing_at(&state, state.top);
        int choice = g_rand_int_range(random, 0, 40);
        if (choice < 4 && ++begun)
            checkpointing_begin(&state, &sites[choice % 2], now);
        else if (choice == 4)
            checkpointing_turn(&state, true, now);
        else if (choice == 5)
            checkpointing_start_repeat(&state);
        else if (choice == 6)
            checkpointing_reset_repeat(&state);
        else if (choice == 7)
            checkpointing_end_repeat(&state);
        else if (choice == 8)
            checkpointing_step(&state, g_rand_int_range(random, CHECKPOINT_ADVANCE, CHECKPOINT_END + 1),
                               sites[ticks % 2].callee, now);
        else if (top)
            checkpointing_step(&state, top->step + 1, top->site->callee, now);
    }
    cr_assert_eq(totals[0].occurrences + totals[1].occurrences, begun);
    cr_assert_eq(totals[0].flags & WIRE_CHECKPOINT_LOST_TRACK, WIRE_CHECKPOINT_LOST_TRACK);
}
