#include "daemon/tracer/attach.h"

#include "daemon/regions/scan.h"
#include "daemon/tracer/process/rewriting.h"
#include "daemon/tracer/process/shim_loading.h"
#include "daemon/tracer/process/stand_ins.h"
#include "schema/arch/ticks.h"
#include "schema/common/process_tree.h"
#include "schema/wire/environment.h"

#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct {
    int pid;
    Target *target;
    Runtime runtime;
    bool has_choices, is_of_other_kind;
    Region *region; /* NULL unless it is there only for visits */
    GArray *rewrites, *slots;
    GError *refusal;
} Traced;

struct Attached {
    Images *images;
    GPtrArray *processes; /* of Traced */
};

static void traced_free(Traced *traced) {
    g_clear_pointer(&traced->target, target_free);
    g_clear_pointer(&traced->region, region_unref);
    g_array_unref(traced->rewrites);
    g_array_unref(traced->slots);
    g_clear_error(&traced->refusal);
    g_free(traced);
}

static void attached_free(Attached *attached) {
    g_ptr_array_unref(attached->processes);
    images_free(attached->images);
    g_free(attached);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attached, attached_free)

static Region *open_visited_region(int pid) {
    g_autoptr(Region) region = scan_open_region(pid, false);
    return region && (region->identity.modes & WIRE_MODE_VISITED) ? g_steal_pointer(&region) : NULL;
}

/* While patches go in or come out, a call may have an entry probe and no exit probe. So nothing counts then. */
static void stop_counting(Region *region) {
    if (!region)
        return;
    region->header->orders |= WIRE_ORDERS_PAUSED;
    atomic_compare_exchange_strong(&region->header->end_ticks, &(uint64_t){0}, wire_ticks(region->identity.clock));
}

/* The lock goes with us if we are killed. */
static bool examine(Traced *traced, Images *images, Choices *choices) {
    Target *target = traced->target = target_open(traced->pid, images, &traced->refusal);
    if (!target)
        return false;
    if (flock(target->memory, LOCK_EX | LOCK_NB) != 0)
        return fail(&traced->refusal, "another 'profctl record' is tracing it; wait until that has ended");
    target_read_modules(target);
    traced->is_of_other_kind = !runtime_find(target, &traced->runtime, &traced->refusal);
    if (traced->is_of_other_kind)
        return false;
    for (guint i = 0; i < target->modules->len; i++) {
        const TargetModule *module = &g_array_index(target->modules, TargetModule, i);
        WireTraceRequest request = {module->image->module, module->is_executable};
        if (module->image->rules)
            traced->has_choices |=
                choices_for_module(choices, &request, module->image->fd, traced->pid)->choices->len > 0;
    }
    return true;
}

/* Patches that are there already were left by a tracer that was killed, and are ours to take out. But in a process that
 * has a run of its own, they may be that run's. */
static void add_rewrites(Traced *traced, const ReadyModule *ready) {
    const WirePlan *plan = ready->choice->plan;
    const GArray *choices = ready->choice->choices;
    if (!plan)
        return;
    g_autofree bool *is_chosen = g_new0(bool, plan->functions.count + 1);
    for (guint i = 0; i < choices->len; i++)
        is_chosen[MIN(g_array_index(choices, WireTraceChoice, i).function, plan->functions.count)] = true;
    for (uint32_t i = 0; i < plan->functions.count; i++) {
        Rewrite rewrite = {plan, WIRE_PLAN_PART(plan, WirePlanFunction, functions) + i, ready->position, is_chosen[i]};
        if (traced->region || (rewrite.is_wanted && !rewriting_is_patched(traced->target, &rewrite)))
            g_array_append_val(traced->rewrites, rewrite);
    }
}

static bool check_outcome(WireAttachOutcome outcome, GError **error) {
    switch (outcome) {
    case WIRE_ATTACHED:
        return true;
    case WIRE_ATTACH_BUSY:
        return fail(error, "it is still answering an earlier 'profctl record'; try again");
    case WIRE_ATTACH_NO_REGION:
        return fail(error, "its limits on memory, file size or open files leave the shim no room; raise them with "
                           "'prlimit'");
    case WIRE_ATTACH_NO_TRACER:
        return fail(error, "it cannot reach profd, as when it has a network of its own; run profctl under "
                           "'nsenter --net --target PID'");
    default:
        return fail(error, "it has another version of " WIRE_SHIM_NAME " loaded; restart it");
    }
}

static bool prepare(Traced *traced, Server *server) {
    WireAttach attach = {.version = WIRE_REGION_VERSION, .key = *server_key(server)};
    const char *budget = g_getenv(WIRE_OVERHEAD_VARIABLE);
    if (!budget || !wire_parse_budget(budget, &attach.budget_per_million))
        attach.budget_per_million = WIRE_BUDGET_DEFAULT;
    g_array_unref(server_take_ready(server));
    if (!shim_load_and_call(traced->target, &traced->runtime, &attach, &traced->refusal))
        return false;
    traced->region = open_visited_region(traced->pid);
    if (!check_outcome(attach.outcome, &traced->refusal)) {
        stop_counting(traced->region);
        return false;
    }
    g_autoptr(GArray) ready = server_take_ready(server);
    for (guint i = 0; i < ready->len; i++)
        if (g_array_index(ready, ReadyModule, i).pid == traced->pid)
            add_rewrites(traced, &g_array_index(ready, ReadyModule, i));
    if (attach.needs_stand_ins) {
        g_array_unref(traced->slots);
        traced->slots = stand_ins_find(traced->target);
    }
    return true;
}

/* A kind of program that cannot be traced is sampled instead. Any other refusal is an error if no process is left. */
static const Traced *find_failure(const GPtrArray *processes) {
    const Traced *failure = NULL;
    for (guint i = processes->len; i-- > 0;) {
        const Traced *traced = processes->pdata[i];
        if (!traced->refusal)
            return NULL;
        failure = traced->is_of_other_kind ? failure : traced;
    }
    return failure;
}

static bool drop_refused(Attached *attached, GError **error) {
    GPtrArray *processes = attached->processes;
    const Traced *failure = find_failure(processes);
    if (failure)
        return fail(error, "cannot trace process %d: %s", failure->pid, failure->refusal->message);
    for (guint i = 0; i < processes->len;) {
        const Traced *traced = processes->pdata[i];
        if (!traced->refusal) {
            i++;
            continue;
        }
        g_printerr("profctl record: process %d is only sampled: %s\n", traced->pid, traced->refusal->message);
        g_ptr_array_remove_index(processes, i);
    }
    return true;
}

/* SIGCHLD is waited for, as news of a stop. SIGTERM must not end us before the code is restored; profctl's end does. */
void attach_block_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

Attached *attach_prepare(const GArray *pids, Choices *choices, Server *server, GError **error) {
    g_autoptr(Attached) attached = g_new(Attached, 1);
    *attached = (Attached){images_new(), g_ptr_array_new_with_free_func((GDestroyNotify)traced_free)};
    g_autoptr(GArray) family = process_tree(pids);
    for (guint i = 0; i < family->len; i++) {
        int pid = g_array_index(family, int, i);
        if (pid == getpid() || pid == getppid())
            continue;
        Traced *traced = g_new(Traced, 1);
        *traced = (Traced){.pid = pid,
                           .rewrites = g_array_new(FALSE, FALSE, sizeof(Rewrite)),
                           .slots = g_array_new(FALSE, FALSE, sizeof(ImportSlot))};
        g_ptr_array_add(attached->processes, traced);
        examine(traced, attached->images, choices);
    }
    if (!drop_refused(attached, error) || (attached->processes->len && !choices_check(choices, error)))
        return NULL;
    for (guint i = attached->processes->len; i-- > 0;)
        if (!((Traced *)attached->processes->pdata[i])->has_choices)
            g_ptr_array_remove_index(attached->processes, i);
    for (guint i = 0; i < attached->processes->len; i++)
        prepare(attached->processes->pdata[i], server);
    return drop_refused(attached, error) ? g_steal_pointer(&attached) : NULL;
}

bool attach_patch(Attached *attached, GError **error) {
    for (guint i = 0; i < attached->processes->len; i++) {
        Traced *traced = attached->processes->pdata[i];
        guint left;
        if (!rewriting_apply(traced->target, traced->rewrites, traced->slots, true, &left, error)) {
            g_prefix_error(error, "cannot trace process %d: ", traced->pid);
            return false;
        }
        if (left)
            g_printerr("profctl record: %u of the functions of process %d are left alone, because their code is not as "
                       "the file has it, or a signal handler would return into a patch\n",
                       left, traced->pid);
    }
    for (guint i = 0; i < attached->processes->len; i++) {
        Region *region = ((Traced *)attached->processes->pdata[i])->region;
        if (region)
            region->header->orders &= ~WIRE_ORDERS_PAUSED;
    }
    return true;
}

/* `target` is the traced process, or one that may have been forked from it. The first error is kept. */
static void restore(const Traced *traced, const Target *target, GError **error) {
    g_autoptr(GError) trouble = NULL;
    if (!rewriting_apply(target, traced->rewrites, traced->slots, false, &(guint){0}, &trouble) && !*error)
        (void)fail(error, "process %d keeps some patches, which count nothing, until it is traced again: %s",
                   target->pid, trouble->message);
}

/* A child may fork too until it has been restored, so this is repeated until it finds none. */
static bool restore_new_children(const Attached *attached, const Traced *traced, GHashTable *done, GError **error) {
    g_autoptr(GArray) root = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) family = process_tree(g_array_append_val(root, traced->pid));
    bool has_found = false;
    for (guint i = 1; i < family->len; i++) {
        int pid = g_array_index(family, int, i);
        if (!g_hash_table_add(done, GINT_TO_POINTER(pid)))
            continue;
        g_autoptr(Target) child = target_open(pid, attached->images, NULL);
        if (!child || flock(child->memory, LOCK_EX | LOCK_NB) != 0) /* it is traced in its own right */
            continue;
        g_autoptr(Region) region = open_visited_region(pid);
        stop_counting(region);
        has_found |= rewriting_is_due(child, traced->rewrites);
        restore(traced, child, error);
    }
    return has_found;
}

bool attach_release(Attached *attached, GError **error) {
    GError *first_error = NULL;
    for (guint i = 0; i < attached->processes->len; i++)
        stop_counting(((Traced *)attached->processes->pdata[i])->region);
    for (guint i = 0; i < attached->processes->len; i++) {
        Traced *traced = attached->processes->pdata[i];
        for (guint j = 0; j < traced->rewrites->len; j++)
            g_array_index(traced->rewrites, Rewrite, j).is_wanted = false;
        restore(traced, traced->target, &first_error);
        g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
        while (restore_new_children(attached, traced, done, &first_error)) {
        }
    }
    attached_free(attached);
    if (first_error)
        g_propagate_error(error, first_error);
    return !first_error;
}
