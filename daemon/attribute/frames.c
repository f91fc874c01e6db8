#include "daemon/attribute/frames.h"

#include "daemon/attribute/allocator_frames.h"
#include "daemon/symbols/jit_map.h"
#include "daemon/symbols/module_path.h"
#include "schema/model/rules.h"

enum { MOST_PLACES = 1 << 18, MOST_JIT_MAPS = 64, SWEEP_US = 120 * G_USEC_PER_SEC };

/* A function that is only ever inlined has no address, so a number made from its name stands in. */
#define MADE_UP_ADDRESS (UINT64_C(1) << 62)

/* Only their names tell that these start a thread: Go's, and the C library's in a static program. */
static const char *const thread_starters[] = {"clone", "clone3", "__clone", "start_thread", "runtime.goexit", NULL};

/* A Place that may outlast its image. */
typedef struct {
    uint64_t image_serial, address;
} PlaceKey;

typedef struct {
    PlaceKey key;
    bool was_used; /* since the last sweep */
    guint count;
    Frame frames[];
} KnownPlace;

struct Frames {
    Run *run;
    SymbolCache *cache;
    GHashTable *places;               /* a set of KnownPlace */
    GHashTable *functions;            /* a set of RunFunction, by module, name and line */
    GHashTable *jit_maps, *refreshed; /* both by pid */
    GArray *list;
    gint64 next_sweep_us;
};

static guint hash_place(const void *key) { return (guint)((const PlaceKey *)key)->address; }

static gboolean same_place(const void *one, const void *other) { return memcmp(one, other, sizeof(PlaceKey)) == 0; }

static guint hash_function(const void *key) { return g_direct_hash(((const RunFunction *)key)->name); }

/* The run's texts are unique, so their addresses can be compared. */
static gboolean same_function(const void *one, const void *other) {
    const RunFunction *a = one, *b = other;
    return a->module == b->module && a->name == b->name && a->defined_at.file == b->defined_at.file &&
           a->defined_at.line == b->defined_at.line;
}

static void free_frames(Frames *frames) {
    g_hash_table_unref(frames->places);
    g_hash_table_unref(frames->functions);
    g_hash_table_unref(frames->jit_maps);
    g_hash_table_unref(frames->refreshed);
    g_array_unref(frames->list);
    g_free(frames);
}

Frames *frames_of_run(Run *run, SymbolCache *cache) {
    if (run->code.frames)
        return run->code.frames;
    Frames *frames = g_new(Frames, 1);
    *frames = (Frames){.run = run,
                       .cache = cache,
                       .places = g_hash_table_new_full(hash_place, same_place, g_free, NULL),
                       .functions = g_hash_table_new(hash_function, same_function),
                       .jit_maps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)jit_map_free),
                       .refreshed = g_hash_table_new(NULL, NULL),
                       .list = g_array_new(FALSE, FALSE, sizeof(Frame))};
    run->code.free_frames = free_frames;
    return run->code.frames = frames;
}

void frames_adopt(Frames *frames, RunFunction *function) { g_hash_table_add(frames->functions, function); }

static gboolean is_unused(void *pid, void *map, void *refreshed) {
    (void)map;
    return !g_hash_table_contains(refreshed, pid);
}

static gboolean is_unused_and_over(void *pid, void *map, void *refreshed) {
    return is_unused(pid, map, refreshed) && jit_map_has_ended(map);
}

static gboolean sweep_place(void *key, void *place, void *unused) {
    (void)key, (void)unused;
    bool was_used = ((KnownPlace *)place)->was_used;
    ((KnownPlace *)place)->was_used = false;
    return !was_used;
}

void frames_start_round(Frames *frames, gint64 now_us) {
    if (now_us >= frames->next_sweep_us) {
        frames->next_sweep_us = now_us + SWEEP_US;
        g_hash_table_foreach_remove(frames->places, sweep_place, NULL);
        g_hash_table_foreach_remove(frames->jit_maps, is_unused_and_over, frames->refreshed);
    }
    if (g_hash_table_size(frames->jit_maps) > MOST_JIT_MAPS)
        g_hash_table_foreach_remove(frames->jit_maps, is_unused, frames->refreshed);
    g_hash_table_remove_all(frames->refreshed);
    if (g_hash_table_size(frames->places) > MOST_PLACES)
        g_hash_table_remove_all(frames->places);
}

/* `address` may be 0. */
static RunFunction *function_named(Frames *frames, RunModule *module, const char *name, SourceLine defined_at,
                                   uint64_t address) {
    Run *run = frames->run;
    RunFunction wanted = {
        .module = module, .name = run_text(run, name), .defined_at = {run_text(run, defined_at.file), defined_at.line}};
    RunFunction *function = g_hash_table_lookup(frames->functions, &wanted);
    if (function)
        return function;
    if (!address)
        address =
            MADE_UP_ADDRESS | ((uint64_t)g_str_hash(name) << 29 ^ (defined_at.file ? g_str_hash(defined_at.file) : 0) ^
                               (uint64_t)defined_at.line << 12);
    function = run_function(run, module, address, name, defined_at);
    g_hash_table_add(frames->functions, function);
    return function;
}

static Frame frame_outside_files(Frames *frames, const char *module, const char *name) {
    return (Frame){.function = function_named(frames, run_module(frames->run, module, module), name ? name : module,
                                              (SourceLine){0}, 0)};
}

static void locate_in_kernel(Frames *frames, uint64_t address, GArray *found) {
    Frame frame = frame_outside_files(frames, "[kernel]", symbol_cache_kernel_function(frames->cache, address));
    g_array_append_val(found, frame);
}

static void locate_in_probe(Frames *frames, GArray *found) {
    Frame frame = frame_outside_files(frames, "[probes]", NULL);
    frame.is_hook = true;
    g_array_append_val(found, frame);
}

static bool is_in_jit(Place place) { return !place.image && !place_is_in_kernel(place); }

static const JitMap *jit_map_of(Frames *frames, uint32_t pid) {
    JitMap *map = g_hash_table_lookup(frames->jit_maps, GUINT_TO_POINTER(pid));
    if (!map)
        g_hash_table_insert(frames->jit_maps, GUINT_TO_POINTER(pid), map = jit_map_new(pid));
    if (g_hash_table_add(frames->refreshed, GUINT_TO_POINTER(pid)))
        jit_map_refresh(map);
    return map;
}

bool frames_await_names(Frames *frames, uint32_t pid, const RawStack *stack) {
    for (guint i = 0; i < stack->count; i++) {
        const JitMap *map = is_in_jit(stack->places[i]) ? jit_map_of(frames, pid) : NULL;
        if (map && jit_map_is_awaited(map) && !jit_map_find(map, stack->places[i].address))
            return true;
    }
    return false;
}

static Frame locate_in_jit(Frames *frames, uint32_t pid, uint64_t address) {
    const char *name = jit_map_find(jit_map_of(frames, pid), address);
    return frame_outside_files(frames, name ? "[jit]" : "[unknown]", name);
}

static void locate_in_module(Frames *frames, ModulePlace place, GArray *found) {
    RunModule *module = place.module;
    Symbols *symbols = place.symbols;
    Frame frame = {.is_libc = module->path && module_path_is_libc(module->path),
                   .is_hook = g_str_has_prefix(module->name, "libprofshim.so")};
    if (!symbols) {
        frame.function = function_named(frames, module, module->name, (SourceLine){0}, 0);
        g_array_append_val(found, frame);
        return;
    }
    frame.may_have_hooks = symbols_call_hooks(symbols);
    g_autoptr(GArray) located = symbols_locate(symbols, place.address);
    for (guint i = 0; i < located->len; i++) {
        const Located *one = &g_array_index(located, Located, i);
        g_autofree char *name = one->name || !one->address ? g_strdup(one->name ? one->name : module->name)
                                                           : g_strdup_printf("%s+0x%lx", module->name, one->address);
        frame.function = function_named(frames, module, name, one->defined_at, one->address);
        run_set_symbol(frames->run, frame.function, one->symbol);
        run_set_unit(frames->run, frame.function, symbols_unit_of(symbols, one->defined_at));
        frame.line = (SourceLine){run_text(frames->run, one->line.file), one->line.line};
        frame.is_inlined = i > 0;
        frame.address = one->address;
        frame.origin = one->origin;
        frame.is_libc |= g_strv_contains(thread_starters, name);
        frame.is_hook |= g_str_has_prefix(name, "profshim_") || g_str_has_prefix(name, "__sanitizer_cov_");
        g_array_append_val(found, frame);
    }
}

static void locate_in_file(Frames *frames, uint32_t pid, Place place, GArray *found) {
    const Image *image = place.image;
    g_autofree char *key = symbol_cache_key(&image->module);
    RunModule *module = run_module(frames->run, key, image->module.path);
    Symbols *symbols = image->fd >= 0 ? symbol_cache_open(frames->cache, &image->module, image->fd, (int)pid) : NULL;
    locate_in_module(frames, (ModulePlace){module, symbols, place.address}, found);
}

static KnownPlace *keep_place(Frames *frames, PlaceKey key, const GArray *found) {
    KnownPlace *known = g_malloc(sizeof *known + found->len * sizeof(Frame));
    *known = (KnownPlace){.key = key, .count = found->len};
    memcpy(known->frames, found->data, found->len * sizeof(Frame));
    g_hash_table_add(frames->places, known);
    return known;
}

static void append_known(Frames *frames, KnownPlace *known) {
    known->was_used = true;
    g_array_append_vals(frames->list, known->frames, known->count);
}

static KnownPlace *learn_place(Frames *frames, uint32_t pid, Place place, PlaceKey key) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Frame));
    if (place.image && place.image->plan)
        locate_in_probe(frames, found);
    else if (place.image)
        locate_in_file(frames, pid, place, found);
    else
        locate_in_kernel(frames, place.address, found);
    return keep_place(frames, key, found);
}

static void append_place(Frames *frames, uint32_t pid, Place place) {
    if (is_in_jit(place)) { /* not kept, since a JIT compiler reuses its addresses */
        Frame frame = locate_in_jit(frames, pid, place.address);
        g_array_append_val(frames->list, frame);
        return;
    }
    PlaceKey key = {place.image ? place.image->serial : 0, place.address};
    KnownPlace *known = g_hash_table_lookup(frames->places, &key);
    append_known(frames, known ?: learn_place(frames, pid, place, key));
}

static void append_module_place(Frames *frames, uint32_t pid, ModulePlace place) {
    if (!place.module) {
        Frame frame = locate_in_jit(frames, pid, place.address);
        g_array_append_val(frames->list, frame);
        return;
    }
    PlaceKey key = {~(uintptr_t)place.module, place.address}; /* no image has such a serial */
    KnownPlace *known = g_hash_table_lookup(frames->places, &key);
    if (!known) {
        g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Frame));
        locate_in_module(frames, place, found);
        known = keep_place(frames, key, found);
    }
    append_known(frames, known);
}

static bool is_named(const Frame *frame, const char *name) { return g_str_equal(frame->function->name, name); }

/* musl's are too plainly named to be known but by their place: first, or just after __clone. */
static bool is_start_up(const Frame *frames, size_t depth) {
    bool is_first = depth == is_named(&frames[0], "__clone");
    return frames[depth].is_libc ||
           (is_first && (is_named(&frames[depth], "start") || is_named(&frames[depth], "start_c11")));
}

/* So that a stack reads the same whether it was sampled or counted, the C library's way into the program is left out.
 */
static FrameList without_start_up(FrameList list, size_t user_frames) {
    for (size_t i = 0; i < user_frames; i++)
        if (!list.frames[i].is_inlined && is_named(&list.frames[i], "main"))
            return (FrameList){list.frames + i, list.count - i, true};
    size_t first = user_frames > 1 && list.frames[1].is_libc; /* past _start */
    while (first < user_frames && is_start_up(list.frames, first))
        first++;
    return list.is_whole && first < user_frames ? (FrameList){list.frames + first, list.count - first, true} : list;
}

static bool is_interposed(const Frame *frame) {
    return frame->is_hook && (g_str_has_prefix(frame->function->name, "interposed_") ||
                              g_str_has_prefix(frame->function->name, "pthread_"));
}

/* The shim's stand-ins for locks are left out, so that a wait reads as it would without them, and so is what the
 * run's rules hide. The list lies in `frames->list`. */
static FrameList without_hidden(Frames *frames, FrameList list) {
    Frame *kept = (Frame *)frames->list->data;
    size_t count = 0;
    bool is_under = false, is_in_lock = false, follows_hidden_host = false;
    for (size_t i = 0; i < list.count; i++) {
        Frame frame = list.frames[i];
        is_under |= rules_choose_under(frame.function);
        is_in_lock = frame.is_hook && (is_in_lock || is_interposed(&frame));
        bool is_hidden = frame.is_hook ? is_in_lock : rules_hide(frames->run, frame.function, is_under);
        bool becomes_host = follows_hidden_host && !is_hidden;
        follows_hidden_host = is_hidden && (follows_hidden_host || !frame.is_inlined);
        frame.is_inlined &= !becomes_host;
        if (!is_hidden)
            kept[count++] = frame;
    }
    return (FrameList){kept, count, list.is_whole};
}

static bool is_heap_wrapper(const Frame *frame) {
    return frame->is_hook && !frame->is_inlined && g_str_has_prefix(frame->function->name, "profshim_heap_");
}

static bool is_in_kernel(const Frame *frame) { return g_str_equal(frame->function->module->name, "[kernel]"); }

/* The allocator seems to be called by the program, and a wrapper's own time gets one row. The list lies in
 * `frames->list`. */
static FrameList without_heap_wrappers(Frames *frames, FrameList list) {
    Frame *kept = (Frame *)frames->list->data;
    size_t count = 0;
    for (size_t i = 0; i < list.count;) {
        if (!is_heap_wrapper(&list.frames[i])) {
            kept[count++] = list.frames[i++];
            continue;
        }
        i = frame_list_next_call(list, i + 1);
        const Frame *callee = &list.frames[i];
        if (i < list.count && !is_in_kernel(callee) && (!callee->is_hook || is_heap_wrapper(callee)))
            continue;
        /* The shim calls only libc, so anything else further in is a signal handler. */
        while (i < list.count && (list.frames[i].is_hook || list.frames[i].is_libc || is_in_kernel(&list.frames[i])))
            i++;
        if (i == list.count)
            kept[count++] = frame_outside_files(frames, "[probes]", RUN_HEAP_RECORDING);
    }
    return (FrameList){kept, count, list.is_whole};
}

static FrameList frames_of_stack(Frames *frames, uint32_t pid, const RawStack *stack) {
    g_array_set_size(frames->list, 0);
    size_t user_frames = 0;
    for (guint i = stack->count; i-- > 0;) {
        append_place(frames, pid, stack->places[i]);
        user_frames = place_is_in_kernel(stack->places[i]) ? user_frames : frames->list->len;
    }
    /* A process that is starting or ending is in the kernel alone, and so has no callers to miss. */
    bool is_whole = stack->is_whole || user_frames == 0;
    FrameList all = {(const Frame *)frames->list->data, frames->list->len, is_whole};
    return without_hidden(frames, without_heap_wrappers(frames, without_start_up(all, user_frames)));
}

FrameList frames_of_allocation(Frames *frames, uint32_t pid, const ModulePlace *places, size_t count, bool is_whole) {
    g_array_set_size(frames->list, 0);
    for (size_t i = count; i-- > 0;)
        append_module_place(frames, pid, places[i]);
    FrameList list = {(const Frame *)frames->list->data, frames->list->len, is_whole};
    while (list.count > 1 && allocator_frames_pass_on(&list.frames[list.count - 1]))
        list.count--;
    return without_hidden(frames, without_start_up(list, list.count));
}

/* Leaves in `frames->list` the callers that a thread surely had between two of its samples. With only one of them, that
 * is no more than its first function. */
static void keep_common_callers(Frames *frames, uint32_t pid, const RawStack *before, const RawStack *after) {
    g_autoptr(GPtrArray) later = g_ptr_array_new();
    FrameList list = after && after->count ? frames_of_stack(frames, pid, after) : (FrameList){0};
    for (size_t i = 0; list.is_whole && i < list.count; i++)
        g_ptr_array_add(later, list.frames[i].function);
    list = before && before->count ? frames_of_stack(frames, pid, before) : (FrameList){0};
    guint count = 0;
    while (list.is_whole && count < list.count && !list.frames[count].is_hook &&
           (later->len ? count < later->len && later->pdata[count] == list.frames[count].function : count == 0))
        count++;
    g_array_set_size(frames->list, count);
}

FrameList frames_of(Frames *frames, const BatchEntry *entry) {
    if (batch_entry_has_own_stack(entry))
        return frames_of_stack(frames, entry->thread.pid, entry->stack);
    keep_common_callers(frames, entry->thread.pid, entry->stack, entry->next_stack);
    Frame frame = entry->is_withheld            ? frame_outside_files(frames, "[kernel]", RUN_WITHHELD)
                  : entry->seen == SEEN_BLOCKED ? frame_outside_files(frames, "[unknown]", RUN_UNKNOWN_WAIT)
                                                : frame_outside_files(frames, "[unknown]", RUN_NOT_SAMPLED);
    g_array_append_val(frames->list, frame);
    return without_hidden(frames, (FrameList){(const Frame *)frames->list->data, frames->list->len, true});
}
