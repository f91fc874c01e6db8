#include "daemon/tracer/process/rewriting.h"

#include "daemon/symbols/unwinding/unwind.h"
#include "daemon/tracer/process/stand_ins.h"
#include "daemon/tracer/process/stops.h"

enum {
    PAGES_PER_STOP = 192,
    DEEPEST_HANDLER_BYTES = 256 << 10, /* of stack, between a signal frame and the stack pointer */
    MOST_SIGNAL_STACKS = 4,
    MOST_RETRIES = 20,
    RETRY_US = 10000,
};

static const WirePatch *first_patch(const Rewrite *rewrite) {
    return WIRE_PLAN_PART(rewrite->plan, WirePatch, patches) + rewrite->function->patches.first;
}

static const WirePatch *end_of_patches(const Rewrite *rewrite) {
    return first_patch(rewrite) + rewrite->function->patches.count;
}

static uint64_t site_of(const Rewrite *rewrite, const WirePatch *patch) {
    return rewrite->position.bias + patch->address;
}

static bool holds_patch(Pages *pages, const Rewrite *rewrite, const WirePatch *patch) {
    uint8_t bytes[WIRE_PATCH_BYTES];
    wire_patch_bytes(patch, rewrite->position, bytes);
    return pages_hold(pages, site_of(rewrite, patch), bytes, patch->size);
}

typedef enum { AS_WANTED, TO_CHANGE, FOREIGN } Finding;

/* Other code may have taken the module's place. Only a jump to the very stub shows that it has not. */
static Finding examine(Pages *pages, const Rewrite *rewrite) {
    bool has_jump = false, has_original = false, has_other = false;
    for (const WirePatch *patch = first_patch(rewrite); patch < end_of_patches(rewrite); patch++) {
        if (holds_patch(pages, rewrite, patch))
            has_jump |= patch->stub != 0;
        else if (pages_hold(pages, site_of(rewrite, patch), patch->original, patch->size))
            has_original = true;
        else
            has_other = true;
    }
    if (!rewrite->is_wanted && !has_jump)
        return AS_WANTED;
    return has_other ? FOREIGN : !rewrite->is_wanted || has_original ? TO_CHANGE : AS_WANTED;
}

bool rewriting_is_patched(const Target *target, const Rewrite *rewrite) {
    g_autoptr(Pages) pages = pages_new(target);
    Rewrite undoing = *rewrite;
    undoing.is_wanted = false;
    return examine(pages, &undoing) != AS_WANTED;
}

bool rewriting_is_due(const Target *target, const GArray *rewrites) {
    g_autoptr(Pages) pages = pages_new(target);
    for (guint i = 0; i < rewrites->len; i++)
        if (examine(pages, &g_array_index(rewrites, Rewrite, i)) == TO_CHANGE)
            return true;
    return false;
}

/* Where the stopped threads will go on. */
typedef struct {
    const AddressSpace *space; /* if signal frames are to be told from stale ones, which takes longer */
    GArray *threads;
    GHashTable *places, *places_after_handlers;
} Stop;

static bool has(GHashTable *places, uint64_t place) { return g_hash_table_contains(places, GSIZE_TO_POINTER(place)); }

static bool is_in_no_handler(const Stop *stop, const StoppedThread *thread, const uint64_t *words, size_t size) {
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    Snapshot snapshot = registers_snapshot(&thread->registers);
    snapshot.stack = (const unsigned char *)words;
    snapshot.stack_size = size;
    return stop->space && unwind_unless_in_handler(stop->space, &snapshot, places);
}

static void note_handlers(Stop *stop, const StoppedThread *thread, uint64_t *words) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Interrupted));
    uint64_t start = registers_stack_pointer(&thread->registers);
    for (int stack = 0; stack < MOST_SIGNAL_STACKS && start; stack++) {
        start -= start % sizeof *words;
        size_t size = target_read_stack(thread->tid, start, words, DEEPEST_HANDLER_BYTES);
        g_array_set_size(found, 0);
        registers_find_signal_frames(words, size / sizeof *words, found);
        if (!stack && found->len && is_in_no_handler(stop, thread, words, size))
            return;
        uint64_t other_stack = 0;
        for (guint i = 0; i < found->len; i++) {
            Interrupted interrupted = g_array_index(found, Interrupted, i);
            g_hash_table_add(stop->places_after_handlers, GSIZE_TO_POINTER(interrupted.place));
            if (!other_stack && interrupted.stack_pointer - start >= size)
                other_stack = interrupted.stack_pointer;
        }
        start = other_stack;
    }
}

static void note_places(Stop *stop) {
    g_autofree uint64_t *words = g_malloc(DEEPEST_HANDLER_BYTES);
    for (guint i = 0; i < stop->threads->len; i++) {
        const StoppedThread *thread = &g_array_index(stop->threads, StoppedThread, i);
        if (thread->state != THREAD_STOPPED)
            continue;
        g_hash_table_add(stop->places, GSIZE_TO_POINTER(registers_place(&thread->registers)));
        note_handlers(stop, thread, words);
    }
}

static void move_threads(Stop *stop, uint64_t from, uint64_t to) {
    if (!g_hash_table_remove(stop->places, GSIZE_TO_POINTER(from)))
        return;
    for (guint i = 0; i < stop->threads->len; i++) {
        StoppedThread *thread = &g_array_index(stop->threads, StoppedThread, i);
        if (thread->state == THREAD_STOPPED && registers_place(&thread->registers) == from) {
            registers_move(&thread->registers, to);
            registers_write(thread->tid, &thread->registers);
        }
    }
}

static bool starts_patch(const Rewrite *rewrite, uint32_t address) {
    for (const WirePatch *patch = first_patch(rewrite); patch < end_of_patches(rewrite); patch++)
        if (patch->address == address && !patch->is_relay)
            return true;
    return false;
}

/* Moves threads out of the instructions that are about to go, to what stands in for those. False if one would still
 * come back to them, as from a signal handler. */
static bool clear_the_way(Stop *stop, Pages *pages, const Rewrite *rewrite) {
    WirePlanPosition at = rewrite->position;
    for (const WirePatch *patch = first_patch(rewrite); patch < end_of_patches(rewrite); patch++)
        if (patch->is_relay && holds_patch(pages, rewrite, patch))
            move_threads(stop, site_of(rewrite, patch), at.base + patch->stub);
    const WirePlace *places = WIRE_PLAN_PART(rewrite->plan, WirePlace, places) + rewrite->function->places.first;
    for (const WirePlace *place = places; place < places + rewrite->function->places.count; place++) {
        if (!rewrite->is_wanted || place->kind != WIRE_PLACE_COPY)
            continue;
        move_threads(stop, at.bias + place->address, at.base + place->offset);
        if (has(stop->places_after_handlers, at.bias + place->address) && !starts_patch(rewrite, place->address))
            return false;
    }
    for (const WirePatch *patch = first_patch(rewrite); patch < end_of_patches(rewrite); patch++)
        for (uint64_t site = site_of(rewrite, patch), place = site + !patch->is_relay; place < site + patch->size;
             place++)
            if (has(stop->places, place) || has(stop->places_after_handlers, place))
                return false;
    return true;
}

static void change(Pages *pages, const Rewrite *rewrite) {
    for (const WirePatch *patch = first_patch(rewrite); patch < end_of_patches(rewrite); patch++) {
        uint8_t bytes[WIRE_PATCH_BYTES];
        wire_patch_bytes(patch, rewrite->position, bytes);
        pages_change(pages, site_of(rewrite, patch), rewrite->is_wanted ? bytes : patch->original, patch->size);
    }
}

typedef struct {
    const Target *target;
    GQueue due, put_off; /* of Rewrite */
    const GArray *slots; /* NULL once they are done */
    bool wants_stand_ins;
    guint retries, foreign, foreign_with_patches;
} Work;

static bool is_due(Work *work, Pages *pages, const Rewrite *rewrite) {
    Finding finding = examine(pages, rewrite);
    *(rewrite->is_wanted ? &work->foreign : &work->foreign_with_patches) += finding == FOREIGN;
    return finding == TO_CHANGE;
}

static bool work_for_one_stop(Work *work, GError **error) {
    g_autoptr(GArray) threads = stop_process(work->target->pid, error);
    if (!threads)
        return false;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) places_after_handlers = g_hash_table_new(NULL, NULL);
    g_autoptr(Pages) pages = pages_new(work->target);
    Stop stop = {work->retries ? work->target->space : NULL, threads, places, places_after_handlers};
    note_places(&stop);
    if (work->slots)
        stand_ins_set(g_steal_pointer(&work->slots), pages, work->wants_stand_ins);
    do {
        Rewrite *rewrite = g_queue_pop_head(&work->due);
        if (!rewrite || !is_due(work, pages, rewrite))
            continue;
        if (clear_the_way(&stop, pages, rewrite))
            change(pages, rewrite);
        else
            g_queue_push_tail(&work->put_off, rewrite);
    } while (work->due.length && pages_count(pages) < PAGES_PER_STOP);
    return pages_write(pages, error);
}

static void find_work(Work *work, const GArray *rewrites) {
    g_autoptr(Pages) pages = pages_new(work->target);
    for (guint i = 0; i < rewrites->len; i++)
        if (is_due(work, pages, &g_array_index(rewrites, Rewrite, i)))
            g_queue_push_tail(&work->due, &g_array_index(rewrites, Rewrite, i));
    if (!stand_ins_set(work->slots, pages, work->wants_stand_ins))
        work->slots = NULL;
}

static bool do_work(Work *work, GError **error) {
    while (work->due.length || work->slots) {
        gint64 start_us = g_get_monotonic_time();
        if (!work_for_one_stop(work, error))
            return false;
        if (work->due.length) { /* the program gets at least half of the time */
            g_usleep((gulong)(g_get_monotonic_time() - start_us));
        } else if (work->put_off.length && work->retries++ < MOST_RETRIES) {
            g_usleep(RETRY_US);
            work->due = work->put_off;
            g_queue_init(&work->put_off);
        }
    }
    return true;
}

bool rewriting_apply(const Target *target, const GArray *rewrites, const GArray *slots, bool wants_stand_ins,
                     guint *left, GError **error) {
    Work work = {.target = target, .slots = slots, .wants_stand_ins = wants_stand_ins};
    find_work(&work, rewrites);
    bool is_done = do_work(&work, error);
    guint kept = work.foreign_with_patches;
    *left = target_is_running(target) ? work.foreign : 0;
    for (Rewrite *rewrite; (rewrite = g_queue_pop_head(&work.put_off));)
        ++*(rewrite->is_wanted ? left : &kept);
    g_queue_clear(&work.due);
    return is_done && (!kept || fail(error,
                                     "%u of its functions have a breakpoint, or a signal handler's way back, "
                                     "in a patch",
                                     kept));
}
