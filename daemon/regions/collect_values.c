/* The part of a collection that reads switches' cases, indirect calls' targets, common values and the trace of blocks.
 */
#include "daemon/regions/collect.h"

#include "schema/model/rules.h"
#include "schema/store/pending.h"
#include "schema/wire/code.h"

#include <math.h>
#include <string.h>

enum { MOST_TRACED_STEPS = 1 << 20 /* in a run */ };

typedef struct {
    RunFunction *function; /* NULL if it is unknown, or hidden */
    Symbols *symbols;
    SqlValue address, file, line, column;
} Site;

static Site find_site(const Collection *collection, WireAddress address) {
    Site site = {.symbols = names_symbols(collection->names, address),
                 .address = SQL_INT(wire_address_offset(address))};
    uint64_t start = site.symbols ? symbols_function_around(site.symbols, wire_address_offset(address) - 1) : 0;
    if (!start)
        return site;
    RunFunction *function =
        names_function(collection->names, wire_address(wire_address_module(address), start), address);
    site.function = rules_hide(collection->run, function, function->has_run_under) ? NULL : function;
    int column = 0;
    SourceLine place = symbols_call_place(site.symbols, wire_address_offset(address), &column);
    site.file = SQL_TEXT(place.file);
    site.line = place.line ? SQL_INT(place.line) : SQL_NULL;
    site.column = column ? SQL_INT(column) : SQL_NULL;
    return site;
}

/* The callbacks do not tell signed from unsigned. A narrow value is taken as unsigned, and any other as signed. */
static int64_t integer_of(uint64_t value, unsigned bits) {
    return bits == 32 ? (int32_t)value : bits < 32 ? (int64_t)(value & ((1U << bits) - 1)) : (int64_t)value;
}

static bool read_choice(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const Collection *collection = data;
    const WireChoice *choice = now;
    SqlValue count = SQL_INT(meter_rise(choice->count, ((const WireChoice *)before)->count));
    Site site = find_site(collection, choice->site);
    if (site.function && choice->kind == WIRE_CHOICE_TARGET) {
        g_autofree char *target = names_callee(collection->names, choice->value);
        pending_add(collection->run, site.function,
                    "INSERT INTO call_targets (run_id, function_id, address, target, file, line, count)"
                    " VALUES (?1, ?2, ?, ?, ?, ?, ?)"
                    " ON CONFLICT DO UPDATE SET count = count + excluded.count",
                    site.address, SQL_TEXT(target), site.file, site.line, count);
    } else if (site.function) {
        bool may_be_case =
            (choice->kind == WIRE_CHOICE_BETWEEN_CASES || choice->kind == WIRE_CHOICE_MORE_BETWEEN_CASES) &&
            !symbols_built_by_clang(site.symbols, wire_address_offset(choice->site));
        const char *kind = choice->kind == WIRE_CHOICE_CASE            ? "case"
                           : !may_be_case                              ? "default"
                           : choice->kind == WIRE_CHOICE_BETWEEN_CASES ? "between"
                                                                       : "more between";
        bool has_value = choice->kind == WIRE_CHOICE_CASE || g_str_equal(kind, "between");
        pending_add(collection->run, site.function,
                    "INSERT INTO cases (run_id, function_id, address, kind, value, file, line, count)"
                    " VALUES (?1, ?2, ?, ?, ?, ?, ?, ?)"
                    " ON CONFLICT DO UPDATE SET count = count + excluded.count",
                    site.address, SQL_TEXT(kind), SQL_INT(has_value ? integer_of(choice->value, choice->bits) : 0),
                    site.file, site.line, count);
    }
    return true;
}

static SqlValue value_of(const WireCommonValues *values, uint64_t bits) {
    if (!values->is_real)
        return SQL_INT(integer_of(bits, values->bits));
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {bits};
    double real = values->bits == 32 ? number.narrow : number.wide;
    return isnan(real) ? SQL_TEXT("NaN") : SQL_REAL(real);
}

/* ?3 to ?5 tell the site. */
#define SITE_ID                   \
    "(SELECT id FROM value_sites" \
    " WHERE (run_id, function_id, address, kind, name) = (?1, coalesce(?2, 0), ?3, ?4, ?5))"

static void add_values(Run *run, const Site *site, SqlValue kind, SqlValue name, const WireCommonValues *values,
                       const WireCommonValues *old) {
    pending_add(run, site->function,
                "INSERT INTO value_sites (id, run_id, function_id, address, kind, name, file, line, col,"
                " count, zeros, ones)"
                " VALUES (NULL, ?1, coalesce(?2, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET count = count + excluded.count,"
                " zeros = zeros + excluded.zeros, ones = ones + excluded.ones",
                site->address, kind, name, site->file, site->line, site->column,
                SQL_INT(meter_rise(values->count, old->count)), SQL_INT(meter_rise(values->zeros, old->zeros)),
                SQL_INT(meter_rise(values->ones, old->ones)));
    for (size_t i = 0; i < WIRE_COMMON_VALUES; i++) {
        bool has_stayed =
            values->common[i].value == old->common[i].value && values->common[i].count >= old->common[i].count;
        int64_t count = meter_rise(values->common[i].count, has_stayed ? old->common[i].count : 0);
        if (count)
            pending_add(run, site->function,
                        "INSERT INTO site_values (run_id, site_id, value, count) VALUES (?1, " SITE_ID
                        ", ?6, ?7) ON CONFLICT DO UPDATE SET count = count + excluded.count",
                        site->address, kind, name, value_of(values, values->common[i].value), SQL_INT(count));
    }
    pending_add(run, site->function,
                "DELETE FROM site_values WHERE run_id = ?1 AND site_id = " SITE_ID
                " AND value IN (SELECT value FROM site_values"
                " WHERE run_id = ?1 AND site_id = " SITE_ID " ORDER BY count DESC LIMIT -1 OFFSET ?6)",
                site->address, kind, name, SQL_INT(WIRE_COMMON_VALUES));
}

static bool read_values(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    static const char *const kinds[] = {[WIRE_OPERAND_LEFT] = "left",
                                        [WIRE_OPERAND_RIGHT] = "right",
                                        [WIRE_OPERAND_VARIABLE] = "compared",
                                        [WIRE_OPERAND_DIVISOR] = "divisor",
                                        [WIRE_OPERAND_NAMED] = "named"};
    const Collection *collection = data;
    const WireCommonValues *values = now;
    if (!values->operand || values->operand >= G_N_ELEMENTS(kinds) || !values->count)
        return true;
    bool is_named = values->operand == WIRE_OPERAND_NAMED;
    WireName name = {""};
    Site site = is_named ? (Site){.address = SQL_INT(0), .file = SQL_NULL, .line = SQL_NULL, .column = SQL_NULL}
                         : find_site(collection, values->site);
    if (is_named ? region_read_name(collection->region, values->site, &name) : site.function != NULL)
        add_values(collection->run, &site, SQL_TEXT(kinds[values->operand]), SQL_TEXT(name.text), values, before);
    return true;
}

/* Once, when the process has gone, since a trace that is being written has no one moment. */
static void read_trace(const Collection *collection, CollectedLane *lane) {
    WireLane *wire = lane->tree.lane->wire;
    TableView view = {0};
    region_table_extend(collection->region, &view, &wire->trace, sizeof(WireAddress), 2 * WIRE_TRACE_STEPS);
    g_autoptr(GPtrArray) blocks = view.blocks;
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    uint64_t end = MIN(PEEK(wire->trace_steps), INT64_MAX), tid = wire->tid;
    for (uint64_t step = end - MIN(end, WIRE_TRACE_STEPS); blocks && step < end && step % WIRE_TRACE_STEPS < view.count;
         step++) {
        WireAddress address = *(WireAddress *)table_record(&view, step % WIRE_TRACE_STEPS, sizeof address);
        RunFunction *function;
        if (!g_hash_table_lookup_extended(functions, GSIZE_TO_POINTER(address), NULL, (void **)&function))
            g_hash_table_insert(functions, GSIZE_TO_POINTER(address),
                                function = find_site(collection, address).function);
        if (function && collection->run->code.traced_steps++ >= MOST_TRACED_STEPS)
            collection->run->unstored.dropped_events++;
        else if (function)
            pending_add(collection->run, function,
                        "INSERT OR REPLACE INTO traced_blocks (run_id, pid, tid, step, function_id, address)"
                        " VALUES (?1, ?3, ?4, ?5, ?2, ?6)",
                        SQL_INT(collection->pid), SQL_INT(tid), SQL_INT(step), SQL_INT(wire_address_offset(address)));
    }
}

void collect_values(const Collection *collection, CollectedLane *lane) {
    meter_read(&lane->meters[METER_CHOICES], read_choice, (void *)collection);
    meter_read(&lane->meters[METER_COMMON_VALUES], read_values, (void *)collection);
    if (collection->is_last && !collection->is_visit)
        read_trace(collection, lane);
}
