#include "client/profctl/analysis/explain/call.h"

#include "client/profctl/analysis/explain/call.sql.h"
#include "client/profctl/analysis/explain/idle_waits.h"

static Call *call_new(void) {
    Call *call = g_new0(Call, 1);
    call->parts = g_ptr_array_new_with_free_func(g_free);
    call->waits = g_array_new(FALSE, FALSE, sizeof(PartWait));
    return call;
}

void call_free(Call *call) {
    if (!call)
        return;
    json_decref(call->tags);
    g_ptr_array_unref(call->parts);
    g_array_unref(call->waits);
    g_free(call);
}

static Part *add_part(Call *call, Part *parent, const TreeFunction *function) {
    Part *part = g_new(Part, 1);
    *part = (Part){.function = function, .parent = parent, .next_sibling = parent ? parent->first_child : NULL};
    if (parent)
        parent->first_child = part;
    g_ptr_array_add(call->parts, part);
    return part;
}

static Part *part_numbered(const Call *call, int64_t number) {
    return call->parts->pdata[number > 0 && number < call->parts->len ? number : 0];
}

bool call_overlaps(const Call *call, const GPtrArray *calls) {
    for (guint i = 0; i < calls->len; i++) {
        const Call *other = calls->pdata[i];
        if (call->tid == other->tid && call->start_ns < other->start_ns + other->duration_ns &&
            other->start_ns < call->start_ns + call->duration_ns)
            return true;
    }
    return false;
}

bool call_recurses(const Call *call) {
    const Part *root = call_root(call);
    for (guint i = 1; i < call->parts->len; i++)
        if (((const Part *)call->parts->pdata[i])->function == root->function)
            return true;
    return root->calls > 1;
}

Part *part_child(const Part *part, const TreeFunction *function) {
    Part *child = part ? part->first_child : NULL;
    while (child && child->function != function)
        child = child->next_sibling;
    return child;
}

static void read_parts(const Program *program, Call *call) {
    sqlite3_stmt *row = database_query(program->database, sql_parts, sql_named(":call", SQL_INT(call->id)));
    while (database_next_row(program->database, row)) {
        Part *parent = call->parts->len ? part_numbered(call, sqlite3_column_int64(row, 0)) : NULL;
        Part *part = add_part(call, parent, program_function(program, sqlite3_column_int64(row, 1)));
        part->stack = stack_tree_find(program->tree, sqlite3_column_int64(row, 2));
        part->calls = sqlite3_column_double(row, 3);
        part->total_ns = MAX(0, sqlite3_column_double(row, 4));
        part->self_ns = part->own_ns[STATE_RUNNING] = MAX(0, sqlite3_column_double(row, 5));
        part->is_estimated = sqlite3_column_int(row, 6);
    }
}

static void read_waits(const Program *program, Call *call) {
    sqlite3_stmt *row = database_query(program->database, sql_waits, sql_named(":call", SQL_INT(call->id)));
    while (database_next_row(program->database, row)) {
        Part *part = part_numbered(call, sqlite3_column_int64(row, 0));
        PartWait wait = {part, program_wait(program, sqlite3_column_int64(row, 1)), sqlite3_column_int64(row, 2),
                         sqlite3_column_int64(row, 3), false};
        if (!wait.wait)
            continue;
        wait.is_idle = wait_is_idle_in(wait.wait, stack_tree_find(program->tree, sqlite3_column_int64(row, 4)));
        part->own_ns[wait.wait->state] += (double)wait.ns;
        part->own_ns[STATE_RUNNING] = MAX(0, part->own_ns[STATE_RUNNING] - (double)wait.ns);
        g_array_append_val(call->waits, wait);
    }
}

/* Short calls have no samples, so only parts with hooks can be compared with those of a typical call. */
static void fold(Call *call) {
    for (guint i = call->parts->len; i-- > 0;) {
        Part *part = call->parts->pdata[i];
        for (Part **child = &part->first_child; *child;)
            if ((*child)->is_folded)
                *child = (*child)->next_sibling;
            else
                child = &(*child)->next_sibling;
        part->is_folded =
            part->parent && !part->first_child &&
            ((!part->calls && !function_has_hooks(part->function)) || function_is_library(part->function));
    }
}

const Part *call_main_folded(const Call *call, const Part *part, State state) {
    const Part *most = NULL;
    for (guint i = 0; i < call->parts->len; i++) {
        const Part *child = call->parts->pdata[i];
        if (child->parent == part && child->is_folded && (!most || child->all_ns[state] > most->all_ns[state]))
            most = child;
    }
    return most && 2 * most->all_ns[state] > part->own_ns[state] ? most : NULL;
}

static void total_up(Call *call) {
    for (guint i = call->parts->len; i-- > 0;) {
        Part *part = call->parts->pdata[i];
        for (State state = 0; state < STATES; state++) {
            part->all_ns[state] += part->own_ns[state];
            if (part->is_folded)
                part->parent->own_ns[state] += part->all_ns[state];
            else if (part->parent)
                part->parent->all_ns[state] += part->all_ns[state];
        }
    }
}

Call *call_read(const Program *program, int64_t id) {
    g_autoptr(Call) call = call_new();
    call->id = id;
    sqlite3_stmt *row = database_query(program->database, sql_call, sql_named(":call", SQL_INT(id)));
    while (database_next_row(program->database, row)) {
        call->pid = sqlite3_column_int64(row, 0);
        call->tid = sqlite3_column_int64(row, 1);
        call->start_ns = sqlite3_column_int64(row, 2);
        call->duration_ns = sqlite3_column_int64(row, 3);
        call->stack = stack_tree_find(program->tree, sqlite3_column_int64(row, 4));
        call->is_estimated = sqlite3_column_int(row, 5);
        call->is_abridged = sqlite3_column_int(row, 6);
        call->state = state_named((const char *)sqlite3_column_text(row, 8));
        g_autofree char *tags = g_utf8_make_valid((const char *)sqlite3_column_text(row, 7), -1);
        call->tags = json_loads(tags, 0, NULL);
    }
    read_parts(program, call);
    if (!call->parts->len)
        return NULL;
    read_waits(program, call);
    fold(call);
    total_up(call);
    return g_steal_pointer(&call);
}

static void add_share(Call *mean, const Call *call, double share) {
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < call->parts->len; i++) {
        Part *part = call->parts->pdata[i], *parent = g_hash_table_lookup(places, part->parent);
        if (part->is_folded)
            continue;
        Part *sum = parent ? part_child(parent, part->function) : call_root(mean);
        sum = sum ? sum : add_part(mean, parent, part->function);
        g_hash_table_insert(places, part, sum);
        sum->calls += part->calls * share;
        sum->total_ns += part->total_ns * share;
        sum->self_ns += part->self_ns * share;
        sum->is_estimated |= part->is_estimated;
        for (State state = 0; state < STATES; state++)
            sum->own_ns[state] += part->own_ns[state] * share;
    }
}

Call *call_mean(const TreeFunction *function, const GPtrArray *calls) {
    Call *mean = call_new();
    add_part(mean, NULL, function);
    for (guint i = 0; i < calls->len; i++)
        add_share(mean, calls->pdata[i], 1.0 / calls->len);
    total_up(mean);
    return mean;
}
