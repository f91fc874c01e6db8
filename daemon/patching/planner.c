#include "daemon/patching/planner.h"

#include "daemon/patching/stubs.h"
#include "daemon/patching/unwind_table.h"
#include "daemon/symbols/by_address.h"

enum { PAGE_BYTES = 4096 };

static CodeFunction *function_at(GArray *functions, guint index) {
    return &g_array_index(functions, CodeFunction, index);
}

static guint index_of(GArray *functions, uint64_t address) { return count_at_or_below(functions, address) - 1; }

static const Symbol *symbol_of(const Listing *listing, const CodeFunction *function) {
    return function->pieces->len ? listing_piece(listing, g_array_index(function->pieces, guint, 0))->symbol : NULL;
}

static bool have_one_source(Symbols *symbols, const CodeFunction *one, const CodeFunction *other) {
    SourceLine a, b;
    g_free(symbols_function_at(symbols, one->address, &a));
    g_free(symbols_function_at(symbols, other->address, &b));
    return !a.file || !b.file || (a.file == b.file && a.line == b.line);
}

/* Static functions may share a name, and then the nearest is of the same file. Without an original, the first clone. */
static void find_home(Symbols *symbols, const Listing *listing, CodeFunction *clone, const GPtrArray *namesakes) {
    uint64_t least = UINT64_MAX;
    for (guint i = 0; i < namesakes->len; i++) {
        const CodeFunction *other = namesakes->pdata[i];
        uint64_t distance = symbol_of(listing, other)->is_clone
                                ? UINT32_MAX + other->address
                                : MAX(other->address, clone->address) - MIN(other->address, clone->address);
        if (distance < least && (other == clone || have_one_source(symbols, clone, other))) {
            least = distance;
            clone->home = (uint32_t)other->address;
        }
    }
}

static void find_homes(Symbols *symbols, const Listing *listing, GArray *functions) {
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < functions->len; i++) {
        const Symbol *symbol = symbol_of(listing, function_at(functions, i));
        if (symbol && symbol->is_clone && !g_hash_table_contains(by_name, symbol->name))
            g_hash_table_insert(by_name, (void *)symbol->name, g_ptr_array_new());
    }
    for (guint i = 0; i < functions->len; i++) {
        const Symbol *symbol = symbol_of(listing, function_at(functions, i));
        GPtrArray *namesakes = symbol ? g_hash_table_lookup(by_name, symbol->name) : NULL;
        if (namesakes)
            g_ptr_array_add(namesakes, function_at(functions, i));
    }
    for (guint i = 0; i < functions->len; i++) {
        const Symbol *symbol = symbol_of(listing, function_at(functions, i));
        if (symbol && symbol->is_clone)
            find_home(symbols, listing, function_at(functions, i), g_hash_table_lookup(by_name, symbol->name));
    }
}

/* What only has the name of this function's rest is another function. */
static void find_callees(const Listing *listing, GArray *functions, CodeFunction *function) {
    for (guint i = function->sites->len; i-- > 0;) {
        Site *site = &g_array_index(function->sites, Site, i);
        if (site->kind < SITE_ONWARD)
            continue;
        const Instruction *one = listing_instruction(listing, site->instruction);
        site->callee = index_of(functions, one->target);
        bool is_known = site->callee < functions->len && function_at(functions, site->callee)->address == one->target;
        if (site->kind == SITE_ONWARD && is_known && function_at(functions, site->callee)->home == function->home)
            continue;
        site->kind = is_known ? SITE_TAIL_CALL : SITE_EXIT;
        if (instruction_calls(one))
            g_array_remove_index(function->sites, i);
    }
}

/* A function and its clones have one count and one state, so what hinders one of them hinders all. */
static GPtrArray *choose_windows(const Listing *listing, GArray *functions) {
    GPtrArray *windows = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree Obstacle *worst = g_new0(Obstacle, functions->len + 1);
    for (guint i = 0; i < functions->len; i++) {
        CodeFunction *function = function_at(functions, i);
        guint home = index_of(functions, function->home);
        find_callees(listing, functions, function);
        g_ptr_array_add(windows, windows_choose(listing, function));
        worst[home] = MAX(worst[home], function->obstacle);
    }
    for (guint i = 0; i < functions->len; i++) {
        CodeFunction *function = function_at(functions, i);
        function->obstacle = worst[index_of(functions, function->home)];
        if ((int)function->obstacle >= FIRST_OBSTACLE_TO_COUNTING)
            g_array_set_size(windows->pdata[i], 0);
    }
    return windows;
}

static WirePlanRange range_since(const GArray *array, guint first) {
    return (WirePlanRange){first, array->len - first};
}

static void write_functions(Draft *draft, const Listing *listing, GArray *functions) {
    g_autoptr(GPtrArray) windows = choose_windows(listing, functions);
    g_autoptr(GArray) onward_jumps = g_array_new(FALSE, FALSE, sizeof(OnwardJump));
    g_autofree uint32_t *after_probes = g_new0(uint32_t, functions->len + 1);
    for (guint i = 0; i < functions->len; i++) {
        const CodeFunction *function = function_at(functions, i);
        guint patches = draft->patches->len, relocations = draft->relocations->len, places = draft->places->len;
        for (guint j = 0; j < function->pieces->len; j++)
            g_array_append_vals(
                draft->pieces,
                &(uint32_t){(uint32_t)listing_piece(listing, g_array_index(function->pieces, guint, j))->start}, 1);
        guint tail_callees = draft->tail_callees->len;
        for (const Site *site = (const Site *)function->sites->data;
             site < (const Site *)function->sites->data + function->sites->len; site++)
            if (site->kind == SITE_TAIL_CALL)
                g_array_append_val(draft->tail_callees, site->callee);
        after_probes[i] = stubs_write(draft, listing, function, i, windows->pdata[i], onward_jumps);
        WirePlanFunction planned = {.address = (uint32_t)function->address,
                                    .home = function->home,
                                    .outcome = !after_probes[i]     ? WIRE_PLAN_LEFT
                                               : function->obstacle ? WIRE_PLAN_COUNTED
                                                                    : WIRE_PLAN_TIMED,
                                    .obstacle = (uint8_t)function->obstacle,
                                    .patches = range_since(draft->patches, patches),
                                    .relocations = range_since(draft->relocations, relocations),
                                    .places = range_since(draft->places, places),
                                    .pieces = range_since(draft->pieces, draft->pieces->len - function->pieces->len),
                                    .tail_callees = range_since(draft->tail_callees, tail_callees)};
        g_array_append_val(draft->functions, planned);
    }
    for (guint i = 0; i < onward_jumps->len; i++) {
        OnwardJump jump = g_array_index(onward_jumps, OnwardJump, i);
        stubs_join(draft, jump, after_probes[jump.callee]);
    }
}

/* Takes the array over. */
static WirePlanPart add_part(Draft *draft, GArray *array) {
    draft_align(draft, sizeof(uint64_t), 0);
    WirePlanPart part = {draft_offset(draft), array->len};
    draft_add(draft, array->data, (size_t)array->len * g_array_get_element_size(array));
    g_array_unref(array);
    return part;
}

/* The stubs must reach the module's data too. */
static void measure_module(Elf *elf, WirePlan *header) {
    GElf_Phdr segment;
    header->lowest_address = UINT32_MAX;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD) {
            header->lowest_address = (uint32_t)MIN(header->lowest_address, segment.p_vaddr);
            header->highest_address =
                (uint32_t)MIN(MAX(header->highest_address, segment.p_vaddr + segment.p_memsz), UINT32_MAX);
        }
}

GBytes *planner_plan(Symbols *symbols, const WireModule *module) {
    g_autoptr(Listing) listing = listing_read(symbols);
    if (!listing)
        return NULL;
    g_autoptr(GArray) functions = functions_find(listing);
    find_homes(symbols, listing, functions);
    Draft draft = {g_byte_array_new_take(g_malloc0(PAGE_BYTES), PAGE_BYTES),
                   g_array_new(FALSE, FALSE, sizeof(WirePlanFunction)),
                   g_array_new(FALSE, FALSE, sizeof(WirePatch)),
                   g_array_new(FALSE, FALSE, sizeof(WireRelocation)),
                   g_array_new(FALSE, FALSE, sizeof(WirePlace)),
                   g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                   g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    WirePlan header = {.magic = WIRE_PLAN_MAGIC, .build_id_size = module->build_id_size, .stamp = module->stamp};
    memcpy(header.build_id, module->build_id, sizeof header.build_id);
    measure_module(listing->elf, &header);
    write_functions(&draft, listing, functions);
    header.code = (WirePlanPart){PAGE_BYTES, draft_offset(&draft) - PAGE_BYTES};
    header.places = add_part(&draft, draft.places);
    guint relocations = draft.relocations->len;
    unwind_table_write(&draft, &header);
    header.own_relocations = range_since(draft.relocations, relocations);
    header.functions = add_part(&draft, draft.functions);
    header.pieces = add_part(&draft, draft.pieces);
    header.tail_callees = add_part(&draft, draft.tail_callees);
    header.patches = add_part(&draft, draft.patches);
    header.relocations = add_part(&draft, draft.relocations);
    header.size = draft_offset(&draft);
    memcpy(draft.bytes->data, &header, sizeof header);
    return g_byte_array_free_to_bytes(draft.bytes);
}
