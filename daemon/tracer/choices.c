#include "daemon/tracer/choices.h"

#include "daemon/patching/obstacles.h"
#include "daemon/patching/plan_cache.h"
#include "daemon/symbols/sections.h"
#include "daemon/symbols/symbol_cache.h"
#include "daemon/tracer/capture.h"
#include "daemon/tracer/wishes.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    ModuleChoice choice; /* first */
    char *path;
    Symbols *symbols;    /* NULL if no pattern can match, or the file is not to be had */
    const char *refusal; /* why none of it is traced; may be NULL */
    GArray *matched;     /* the indexes of the plan's functions, also of those that are left alone */
    GHashTable *changed; /* a set of homes */
    uint32_t statuses;   /* a bit for each that a process has had */
} Module;

struct Choices {
    GMutex lock;
    GPtrArray *wishes;
    SymbolCache *symbols;
    GHashTable *modules;
};

Choices *choices_new(char **patterns, char **captures) {
    elf_version(EV_CURRENT);
    Choices *choices = g_new(Choices, 1);
    *choices = (Choices){.wishes = wishes_parse(patterns, captures),
                         .symbols = symbol_cache_new(),
                         .modules = g_hash_table_new(g_str_hash, g_str_equal)};
    return choices;
}

bool choices_reach_libraries(const Choices *choices) {
    for (guint i = 0; i < choices->wishes->len; i++)
        if (((const Wish *)choices->wishes->pdata[i])->glob)
            return true;
    return false;
}

bool choices_have_match(const Choices *choices) {
    for (guint i = 0; i < choices->wishes->len; i++)
        if (((const Wish *)choices->wishes->pdata[i])->has_matched)
            return true;
    return false;
}

static bool has_text_relocations(Elf *elf) {
    GElf_Shdr header;
    Elf_Data *entries = elf_getdata(sections_named(elf, ".dynamic", &header), NULL);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
        if (entry.d_tag == DT_TEXTREL || (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
            return true;
    return false;
}

static const char *find_refusal(Symbols *symbols) {
    if (symbols_are_of_go(symbols))
        return "it is written in Go, whose stacks are too small for probes";
    if (symbols_table(symbols)->has_shim)
        return "it has the static libprofshim, which counts by itself; link it with the shared one";
    return has_text_relocations(symbols_elf(symbols)) ? "the loader rewrites its code; build it with -fPIC" : NULL;
}

/* Returns the capture's index, or WIRE_NONE. */
static uint32_t add_capture(Module *module, const GPtrArray *wishes, GHashTable **matches,
                            const WirePlanFunction *function) {
    g_autofree WireCapture *capture = NULL;
    bool has_any = false;
    for (guint i = 0; i < wishes->len; i++) {
        Wish *wish = wishes->pdata[i];
        if (!wish->captures || !matches[i] || !g_hash_table_contains(matches[i], GUINT_TO_POINTER(function->home)))
            continue;
        capture = capture ?: g_new0(WireCapture, 1);
        if (capture_add(capture, module->symbols, function->address, wish->expression,
                        wish->capture_error ? NULL : &wish->capture_error))
            has_any = wish->has_captured = true;
    }
    return has_any ? g_array_append_vals(module->choice.captures, capture, 1)->len - 1 : WIRE_NONE;
}

typedef struct {
    bool is_chosen, is_named, is_captured;
} Wanted;

static Wanted find_wanted(const GPtrArray *wishes, GHashTable **matches, uint64_t address) {
    Wanted wanted = {0};
    for (guint i = 0; i < wishes->len; i++)
        if (matches[i] && g_hash_table_contains(matches[i], GSIZE_TO_POINTER(address))) {
            const Wish *wish = wishes->pdata[i];
            wanted = (Wanted){true, wanted.is_named || wish->is_name, wanted.is_captured || wish->captures};
        }
    return wanted;
}

/* A named function's calls would otherwise end where it jumps to its last callee. */
static void add_tail_callees(const WirePlan *plan, const WirePlanFunction *function, GHashTable *homes) {
    const uint32_t *callees = WIRE_PLAN_PART(plan, uint32_t, tail_callees) + function->tail_callees.first;
    for (uint32_t i = 0; i < function->tail_callees.count; i++) {
        const WirePlanFunction *callee = &WIRE_PLAN_PART(plan, WirePlanFunction, functions)[callees[i]];
        if (g_hash_table_add(homes, GUINT_TO_POINTER(callee->home)))
            add_tail_callees(plan, callee, homes);
    }
}

static void choose_in_plan(Module *module, const GPtrArray *wishes, GHashTable **matches) {
    const WirePlan *plan = module->choice.plan;
    bool has_hooks = symbols_call_hooks(module->symbols);
    g_autoptr(GHashTable) tail_callees = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < plan->functions.count; i++) {
        const WirePlanFunction *function = &WIRE_PLAN_PART(plan, WirePlanFunction, functions)[i];
        if (find_wanted(wishes, matches, function->home).is_named)
            add_tail_callees(plan, function, tail_callees);
    }
    for (uint32_t i = 0; i < plan->functions.count; i++) {
        const WirePlanFunction *function = &WIRE_PLAN_PART(plan, WirePlanFunction, functions)[i];
        Wanted wanted = find_wanted(wishes, matches, function->home);
        wanted.is_chosen |= g_hash_table_contains(tail_callees, GUINT_TO_POINTER(function->home));
        if (!(has_hooks ? wanted.is_captured : wanted.is_chosen))
            continue;
        g_array_append_val(module->matched, i);
        WireTraceChoice choice = {i, function->address, add_capture(module, wishes, matches, function),
                                  wanted.is_named || wanted.is_captured, has_hooks};
        if (function->outcome == WIRE_PLAN_TIMED || (function->outcome == WIRE_PLAN_COUNTED && !has_hooks))
            g_array_append_val(module->choice.choices, choice);
    }
}

static void keep_named_hooks_timed(Module *module, const GPtrArray *wishes, GHashTable **matches) {
    const GArray *symbols = symbols_table(module->symbols)->symbols;
    for (guint i = 0; i < symbols->len; i++) {
        uint64_t address = g_array_index(symbols, Symbol, i).address;
        if (find_wanted(wishes, matches, address).is_named)
            g_array_append_vals(module->choice.choices,
                                &(WireTraceChoice){WIRE_NONE, (uint32_t)address, WIRE_NONE, .stays_timed = true}, 1);
    }
}

static void choose(Choices *choices, Module *module, const WireTraceRequest *request, int fd, int pid) {
    const GPtrArray *wishes = choices->wishes;
    g_autofree GHashTable **matches = g_new0(GHashTable *, wishes->len);
    bool has_match = false, has_capture = false;
    for (guint i = 0; i < wishes->len; i++) {
        Wish *wish = wishes->pdata[i];
        if (!wish_may_match_in(wish, module->path, request->is_executable) ||
            !(module->symbols = symbol_cache_open(choices->symbols, &request->module, fd, pid)))
            continue;
        matches[i] = wish_match(wish, module->symbols, module->path);
        has_match |= g_hash_table_size(matches[i]) > 0;
        has_capture |= g_hash_table_size(matches[i]) && wish->captures;
    }
    module->refusal = has_match ? find_refusal(module->symbols) : NULL;
    bool has_hooks = has_match && symbols_call_hooks(module->symbols);
    if (has_hooks && !module->refusal)
        keep_named_hooks_timed(module, wishes, matches);
    if ((has_hooks ? has_capture : has_match) && !module->refusal) {
        g_autoptr(GError) error = NULL;
        module->choice.plan = plan_cache_open(module->symbols, &request->module, symbols_stamp(module->symbols),
                                              &module->choice.plan_fd, &error);
        if (module->choice.plan)
            choose_in_plan(module, wishes, matches);
        else
            module->refusal = g_strdup(error->message);
    }
    for (guint i = 0; i < wishes->len; i++)
        g_clear_pointer(&matches[i], g_hash_table_unref);
}

const ModuleChoice *choices_for_module(Choices *choices, const WireTraceRequest *request, int fd, int pid) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&choices->lock);
    g_autofree char *build = symbol_cache_key(&request->module);
    struct stat file = {0};
    if (fd < 0 || fstat(fd, &file) != 0)
        stat(request->module.path, &file);
    g_autofree char *key = g_strdup_printf("%s %ld %d", build, file.st_size, request->is_executable != 0);
    Module *module = g_hash_table_lookup(choices->modules, key);
    if (module)
        return &module->choice;
    module = g_new(Module, 1);
    *module = (Module){.choice = {.plan_fd = -1,
                                  .choices = g_array_new(FALSE, FALSE, sizeof(WireTraceChoice)),
                                  .captures = g_array_new(FALSE, FALSE, sizeof(WireCapture))},
                       .path = g_strdup(request->module.path),
                       .matched = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                       .changed = g_hash_table_new(NULL, NULL)};
    choose(choices, module, request, fd, pid);
    g_hash_table_insert(choices->modules, g_steal_pointer(&key), module);
    return &module->choice;
}

const ModuleChoice *choices_for_file(Choices *choices, const char *path, bool is_executable) {
    WireTraceRequest request = {.is_executable = is_executable};
    g_strlcpy(request.module.path, path, sizeof request.module.path);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    symbols_identify(elf, fd, &request.module);
    elf_end(elf);
    const ModuleChoice *choice = choices_for_module(choices, &request, fd, 0);
    if (fd >= 0)
        close(fd);
    return choice;
}

static char *list_modules(const Choices *choices) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GList) modules = g_hash_table_get_values(choices->modules);
    for (const GList *link = modules; link; link = link->next)
        g_ptr_array_add(names, g_path_get_basename(((const Module *)link->data)->path));
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

bool choices_check(Choices *choices, GError **error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&choices->lock);
    for (guint i = 0; i < choices->wishes->len; i++) {
        const Wish *wish = choices->wishes->pdata[i];
        if (wish->capture_error && !wish->has_captured)
            return fail_usage(error, "%s: %s", wish->option, wish->capture_error->message);
    }
    for (guint i = 0; i < choices->wishes->len; i++) {
        Wish *wish = choices->wishes->pdata[i];
        if (wish->has_matched || !wish->glob)
            continue;
        g_autofree char *advice = wish_advice(wish), *modules = list_modules(choices);
        if (advice)
            return fail(error, "%s matches no function; %s", wish->option, advice);
        if (wish->file)
            return fail(error, "%s matches no function; the modules are %s", wish->option, modules);
        return fail(error, "%s matches no function; it may have been inlined, or its name stripped", wish->option);
    }
    return true;
}

void choices_note_result(Choices *choices, const ModuleChoice *choice, WireTraceStatus status, const uint32_t *changed,
                         uint32_t count) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&choices->lock);
    Module *module = (Module *)choice;
    module->statuses |= 1U << MIN(status, WIRE_TRACE_STATUSES - 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = changed[i] < choice->choices->len
                             ? g_array_index(choice->choices, WireTraceChoice, changed[i]).function
                             : WIRE_NONE;
        if (index != WIRE_NONE)
            g_hash_table_add(module->changed,
                             GUINT_TO_POINTER(WIRE_PLAN_PART(choice->plan, WirePlanFunction, functions)[index].home));
    }
}

static void store_functions(const Module *module, Database *database, int64_t run, const char *module_name) {
    static const char *const outcomes[] = {"timed", "counted", "left"};
    for (guint i = 0; i < module->matched->len; i++) {
        const WirePlanFunction *function = &WIRE_PLAN_PART(module->choice.plan, WirePlanFunction,
                                                           functions)[g_array_index(module->matched, uint32_t, i)];
        if (function->home != function->address)
            continue;
        bool is_changed = g_hash_table_contains(module->changed, GUINT_TO_POINTER(function->home));
        g_autofree char *name = wishes_name_function(module->symbols, module->path, function->address);
        probes_store(database, run,
                     (StoredProbe){module_name, function->address, name,
                                   outcomes[is_changed ? WIRE_PLAN_LEFT : function->outcome],
                                   is_changed ? "its code was not as in its file, as under a breakpoint"
                                              : obstacle_text(function->obstacle)});
    }
}

static void store_module(const Module *module, Database *database, int64_t run) {
    static const char *const failures[WIRE_TRACE_STATUSES] = {
        [WIRE_TRACE_NO_ROOM] = "a process had no memory for stubs near it",
        [WIRE_TRACE_REFUSED] = "the kernel forbids a process to write code, as under seccomp or MemoryDenyWriteExecute",
        [WIRE_TRACE_SHADOW_STACK] = "a process has the processor's shadow stack turned on",
        [WIRE_TRACE_NO_REGION] = "a process had no room for counters"};
    g_autofree char *name = g_path_get_basename(module->path);
    const char *refusal = module->statuses ? module->refusal : NULL;
    for (WireTraceStatus status = WIRE_TRACED + 1; status < WIRE_TRACE_STATUSES; status++)
        refusal = module->statuses & 1U << status ? failures[status] : refusal;
    if (refusal)
        probes_store(database, run, (StoredProbe){.module = name, .outcome = "left", .reason = refusal});
    if (!(module->statuses & 1U << WIRE_TRACED) || !module->choice.plan)
        return;
    store_functions(module, database, run, name);
    g_autofree char *gap = refusal ? g_strdup_printf("%s was not always traced, since %s", name, refusal) : NULL;
    if (gap)
        probes_store_gap(database, run, gap);
}

void choices_store(Choices *choices, Database *database, int64_t run) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&choices->lock);
    g_autoptr(GList) modules = g_hash_table_get_values(choices->modules);
    for (const GList *link = modules; link; link = link->next)
        store_module(link->data, database, run);
}
