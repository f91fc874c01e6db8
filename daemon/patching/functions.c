#include "daemon/patching/functions.h"

#include "daemon/symbols/by_address.h"
#include "daemon/symbols/code_map.h"

enum { NO_OWNER = -1, SEVERAL_OWNERS = -2, TABLE_JUMP_INSTRUCTIONS = 8 };

/* What the other pieces say of one. */
typedef struct {
    bool is_function;
    bool is_jumped_to_from_within; /* by a jump that cannot be a tail call, or hardly is one */
    bool is_read_for_flags, uses_red_zone;
    int owner; /* the piece that has its function's entry */
} Role;

typedef struct {
    guint from, to;          /* pieces */
    const Instruction *jump; /* NULL for a table's */
    uint32_t target;
} Crossing;

typedef struct {
    const Listing *listing;
    Role *roles;
    GArray *crossings;
} Survey;

static const Instruction *first_of(const Listing *listing, const Piece *piece) {
    return listing_instruction(listing, piece->first);
}

static bool reads_flags_first(const Listing *listing, const Instruction *one, const Instruction *end) {
    for (; one < end && !(one->traits & READS_FLAGS); one++)
        if (one->traits & WRITES_FLAGS || one->flow >= FLOW_FIXED ||
            listing_marks(listing, instruction_end(one)) & MARKS_OF_TARGETS)
            return false;
    return one < end;
}

static void add_crossing(Survey *survey, guint from, const Instruction *jump, uint32_t target) {
    const Piece *piece = listing_piece(survey->listing, from);
    int to = target >= piece->start && target < piece->end ? NO_PIECE : listing_piece_around(survey->listing, target);
    if (to != NO_PIECE)
        g_array_append_vals(survey->crossings, &(Crossing){from, (guint)to, jump, target}, 1);
}

static void survey_piece(Survey *survey, guint index) {
    const Listing *listing = survey->listing;
    const Piece *piece = listing_piece(listing, index);
    for (const Instruction *one = first_of(listing, piece), *end = one + piece->count; one < end; one++) {
        survey->roles[index].uses_red_zone |= one->traits & USES_RED_ZONE;
        if (instruction_jumps(one))
            add_crossing(survey, index, one, one->target);
        /* After a call that does not return, the flags are those of a jump to there. */
        if (one->flow == FLOW_CALL && !(listing_marks(listing, instruction_end(one)) & MARK_JUMPED_TO) &&
            reads_flags_first(listing, one + 1, end)) {
            int callee = listing_piece_around(listing, one->target);
            if (callee != NO_PIECE)
                survey->roles[callee].is_read_for_flags = true;
        }
    }
}

static bool is_plainly_function(const Listing *listing, const Piece *piece) {
    uint8_t marks = listing_marks(listing, piece->start);
    if (piece->symbol)
        return !piece->symbol->is_cold;
    return marks & MARK_CALLED || (marks & (MARK_LABEL | MARK_POINTED_AT) && !(marks & MARK_CASE) &&
                                   listing_frame_may_be_empty(listing, (uint32_t)piece->start));
}

/* Without a name, a piece that is only jumped to is a function if each of those jumps looks like a tail call. */
static void tell_functions_from_parts(Survey *survey) {
    const Listing *listing = survey->listing;
    Role *roles = survey->roles;
    for (guint i = 0; i < listing->pieces->len; i++)
        roles[i].is_function = is_plainly_function(listing, listing_piece(listing, i));
    for (guint i = 0; i < survey->crossings->len; i++) {
        const Crossing *one = &g_array_index(survey->crossings, Crossing, i);
        bool is_to_start = one->target == listing_piece(listing, one->to)->start;
        if (roles[one->to].is_function)
            roles[one->from].is_jumped_to_from_within |= !is_to_start && one->jump;
        else if (is_to_start || roles[one->from].is_function)
            roles[one->to].is_jumped_to_from_within |=
                !is_to_start || !one->jump || one->jump->flow != FLOW_JUMP || roles[one->from].uses_red_zone;
    }
    for (guint i = 0; i < listing->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, i);
        roles[i].is_function |= !piece->symbol && !roles[i].is_jumped_to_from_within &&
                                listing_frame(listing, (uint32_t)piece->start) == FRAME_EMPTY;
        roles[i].owner = roles[i].is_function ? (int)i : NO_OWNER;
    }
}

static void find_owners(Survey *survey) {
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (guint i = 0; i < survey->crossings->len; i++) {
            const Crossing *one = &g_array_index(survey->crossings, Crossing, i);
            Role *part = &survey->roles[one->to];
            int owner = survey->roles[one->from].owner;
            if (part->is_function || owner == NO_OWNER || part->owner == owner || part->owner == SEVERAL_OWNERS)
                continue;
            part->owner = part->owner == NO_OWNER ? owner : SEVERAL_OWNERS;
            has_news = true;
        }
    }
}

static void obstruct(CodeFunction *function, Obstacle obstacle) {
    function->obstacle = MAX(function->obstacle, obstacle);
}

static void add_site(const Listing *listing, CodeFunction *function, const Instruction *one, SiteKind kind) {
    if (kind != SITE_ENTRY && !instruction_calls(one) && !listing_frame_may_be_empty(listing, one->address))
        obstruct(function, OBSTACLE_ODD_STACK);
    else
        g_array_append_vals(function->sites, &(Site){(guint)(one - listing_instruction(listing, 0)), .kind = kind}, 1);
}

static guint entry_of(const CodeFunction *function) { return g_array_index(function->pieces, guint, 0); }

/* gcc may split a function in two, so that callers can inline the first few instructions. */
static bool leads_to_own_rest(const Listing *listing, const CodeFunction *function, uint32_t target) {
    const Symbol *own = listing_piece(listing, entry_of(function))->symbol;
    const Symbol *rest = own && !own->is_rest ? symbol_table_at(listing->symbols, target) : NULL;
    return rest && rest->is_rest && !rest->is_cold && g_str_equal(rest->name, own->name);
}

/* Code that nothing describes may be a part that was split off. */
static bool is_entry(const Survey *survey, uint32_t address) {
    const Listing *listing = survey->listing;
    int piece = listing_piece_around(listing, address);
    if (piece == NO_PIECE)
        return listing_marks(listing, address) & MARK_CALLED || code_map_is_linkage_table(listing->elf, address);
    return survey->roles[piece].is_function && address == listing_piece(listing, (guint)piece)->start;
}

static void follow_jump(const Survey *survey, CodeFunction *function, const Instruction *jump) {
    const Listing *listing = survey->listing;
    int to = listing_piece_around(listing, jump->target);
    const Piece *own = listing_piece(listing, entry_of(function));
    const Instruction *first = first_of(listing, own);
    /* clang leads what cannot be reached to the function's end. */
    bool stays_within = (to != NO_PIECE && survey->roles[to].owner == (int)entry_of(function)) ||
                        (jump->target == own->end && !(listing_marks(listing, own->end) & MARK_INSTRUCTION));
    if (jump->target == own->start || (first->flow == FLOW_MARKER && jump->target == instruction_end(first)))
        obstruct(function, OBSTACLE_LOOP_AT_ENTRY);
    else if (stays_within)
        return;
    else if (jump->flow == FLOW_FIXED || !is_entry(survey, jump->target))
        obstruct(function, OBSTACLE_SHARED_CODE);
    else
        add_site(listing, function, jump,
                 leads_to_own_rest(listing, function, jump->target) ? SITE_ONWARD
                 : to == NO_PIECE                                   ? SITE_EXIT
                                                                    : SITE_TAIL_CALL);
}

/* The marks of all its instructions but the first. */
static uint8_t inner_marks(const Listing *listing, const CodeFunction *function) {
    uint8_t marks = 0;
    for (guint i = 0; i < function->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, g_array_index(function->pieces, guint, i));
        for (uint64_t at = piece->start + (i == 0); at < piece->end; at++)
            marks |= listing_marks(listing, at);
    }
    return marks;
}

static bool is_table_jump(const Listing *listing, const Piece *piece, const Instruction *jump) {
    if (jump->traits & TAKES_TARGET) {
        Bytes table;
        table.data = code_map_bytes(listing->elf, jump->target, &table.size);
        uint64_t first = bytes_number(table, 0, sizeof first);
        return first > piece->start && first < piece->end;
    }
    for (const Instruction *one = jump; one > first_of(listing, piece) && jump - one < TABLE_JUMP_INSTRUCTIONS; one--)
        if (one[-1].traits & ADDS_REGISTERS && one[-1].register_id == jump->register_id)
            return true;
        else if (one[-1].flow >= FLOW_BRANCH)
            break;
    return false;
}

/* With a frame still standing it is a switch. Without one it is a tail call, if no pointer leads into the function. */
static void follow_indirect_jump(const Listing *listing, CodeFunction *function, const Piece *piece,
                                 const Instruction *jump, uint8_t marks) {
    bool is_through_slot = jump->traits & READS_TARGET;
    bool is_clear = !(marks & MARK_LABEL) && !(jump->traits & USES_RED_ZONE); /* a probe would overwrite that */
    if (is_clear && (jump->traits & IS_UNTRACKED || !listing_frame_may_be_empty(listing, jump->address)))
        obstruct(function, marks & (MARK_CASE | MARK_POINTED_AT) ? OBSTACLE_NONE : OBSTACLE_UNCLEAR_JUMP);
    else if (is_clear && !(marks & (is_through_slot ? MARK_POINTED_AT : MARK_CASE | MARK_POINTED_AT)))
        add_site(listing, function, jump, SITE_EXIT);
    else if (!is_clear || !is_table_jump(listing, piece, jump))
        obstruct(function, OBSTACLE_UNCLEAR_JUMP);
}

static void find_exits(const Survey *survey, CodeFunction *function, const Piece *piece, uint8_t marks) {
    const Listing *listing = survey->listing;
    const Instruction *first = first_of(listing, piece), *end = first + piece->count;
    for (const Instruction *one = first; one < end; one++)
        if (one->flow == FLOW_RETURN)
            add_site(listing, function, one, SITE_EXIT);
        else if (one->flow == FLOW_INDIRECT_JUMP)
            follow_indirect_jump(listing, function, piece, one, marks);
        else if (instruction_jumps(one))
            follow_jump(survey, function, one);
        else if (one->flow == FLOW_CALL && one->target > piece->start && one->target < piece->end)
            obstruct(function, OBSTACLE_READS_ITSELF);
        else if (one->flow == FLOW_CALL && leads_to_own_rest(listing, function, one->target))
            add_site(listing, function, one, SITE_ONWARD);
    while (end > first && end[-1].flow == FLOW_FILLER)
        end--;
    if (piece->has_hidden_targets)
        obstruct(function, OBSTACLE_UNCLEAR_JUMP);
    if (!piece->is_decoded)
        obstruct(function, OBSTACLE_UNKNOWN_INSTRUCTION);
    else if ((end == first || (!instruction_ends_flow(&end[-1]) && !instruction_calls(&end[-1]))) &&
             listing_frame_may_be_empty(listing, (uint32_t)piece->end - 1)) /* it runs on into the next */
        obstruct(function, OBSTACLE_SHARED_CODE);
}

static bool is_used_by_probes(const Listing *listing, const Symbol *symbol) {
    static const char *const names[] = {
        "__errno_location", "_dl_find_object", "clock_gettime", "__x86_get_cpuid_feature_leaf",
        /* The shim tries a lock first, so these are not called as often as the program calls them. */
        "pthread_mutex_lock", "pthread_mutex_trylock", "pthread_mutex_timedlock", "pthread_mutex_clocklock",
        "pthread_rwlock_rdlock", "pthread_rwlock_wrlock", "pthread_rwlock_tryrdlock", "pthread_rwlock_trywrlock",
        "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock", "pthread_rwlock_clockrdlock",
        "pthread_rwlock_clockwrlock"};
    for (size_t i = 0; symbol && i < G_N_ELEMENTS(names); i++)
        if (symbol_table_is_also_named(listing->symbols, symbol, names[i]))
            return true;
    return false;
}

static int earliest_first(const void *one, const void *other) {
    const Site *a = one, *b = other;
    return a->instruction != b->instruction ? (a->instruction > b->instruction ? 1 : -1) : (int)a->kind - (int)b->kind;
}

static void examine(const Survey *survey, CodeFunction *function, uint64_t program_start) {
    const Listing *listing = survey->listing;
    const Piece *own = listing_piece(listing, entry_of(function));
    const Instruction *first = first_of(listing, own), *end = first + own->count;
    first += own->count && first->flow == FLOW_MARKER;
    if (first == end) {
        obstruct(function, own->is_decoded ? OBSTACLE_NO_ROOM_AT_ENTRY : OBSTACLE_UNKNOWN_INSTRUCTION);
        return;
    }
    if (own->start == program_start || !listing_frame_may_be_empty(listing, first->address))
        obstruct(function, OBSTACLE_NOT_CALLED);
    if (survey->roles[entry_of(function)].is_read_for_flags || reads_flags_first(listing, first, end))
        obstruct(function, OBSTACLE_FLAGS);
    if (is_used_by_probes(listing, own->symbol))
        obstruct(function, OBSTACLE_USED_BY_PROBES);
    uint8_t marks = inner_marks(listing, function);
    if ((marks | listing_marks(listing, own->start)) & MARK_READ)
        obstruct(function, OBSTACLE_READS_ITSELF);
    add_site(listing, function, first, SITE_ENTRY);
    for (guint i = 0; i < function->pieces->len; i++)
        find_exits(survey, function, listing_piece(listing, g_array_index(function->pieces, guint, i)), marks);
    g_array_sort(function->sites, earliest_first);
}

static void clear_function(void *function) {
    g_array_unref(((CodeFunction *)function)->pieces);
    g_array_unref(((CodeFunction *)function)->sites);
}

static CodeFunction *add_function(GArray *functions, uint64_t address, Obstacle obstacle) {
    CodeFunction function = {address, (uint32_t)address, g_array_new(FALSE, FALSE, sizeof(guint)),
                             g_array_sized_new(FALSE, FALSE, sizeof(Site), 1), obstacle};
    return &g_array_index(g_array_append_val(functions, function), CodeFunction, functions->len - 1);
}

static CodeFunction *function_at(GArray *functions, uint64_t address) {
    guint above = count_at_or_below(functions, address);
    CodeFunction *function = above ? &g_array_index(functions, CodeFunction, above - 1) : NULL;
    return function && function->address == address ? function : NULL;
}

/* So that whoever asks for one learns why it has no probes. */
static void add_inner_functions(GArray *functions, const Listing *listing, const Piece *piece) {
    GArray *symbols = listing->symbols->symbols;
    for (guint i = count_at_or_below(symbols, piece->start); i < symbols->len; i++) {
        const Symbol *symbol = &g_array_index(symbols, Symbol, i);
        if (symbol->address >= piece->end)
            return;
        if (!symbol->is_label && !symbol->is_cold && !function_at(functions, symbol->address))
            add_function(functions, symbol->address, OBSTACLE_INSIDE_ANOTHER);
    }
}

static void obstruct_loops_and_lenders(const Survey *survey, GArray *functions) {
    const Listing *listing = survey->listing;
    for (guint i = 0; i < listing->table_jumps->len; i++) {
        const TableJump *jump = &g_array_index(listing->table_jumps, TableJump, i);
        int owner = survey->roles[jump->piece].owner, to = listing_piece_around(listing, jump->target);
        CodeFunction *function = owner < 0 ? NULL : function_at(functions, listing_piece(listing, (guint)owner)->start);
        if (function && jump->target == function->address)
            obstruct(function, OBSTACLE_LOOP_AT_ENTRY);
        else if (function && survey->roles[to].owner == SEVERAL_OWNERS)
            obstruct(function, OBSTACLE_SHARED_CODE);
    }
}

GArray *functions_find(const Listing *listing) {
    g_autofree Role *roles = g_new0(Role, listing->pieces->len + 1);
    g_autoptr(GArray) crossings = g_array_new(FALSE, FALSE, sizeof(Crossing));
    Survey survey = {listing, roles, crossings};
    for (guint i = 0; i < listing->pieces->len; i++)
        survey_piece(&survey, i);
    for (guint i = 0; i < listing->table_jumps->len; i++) {
        const TableJump *jump = &g_array_index(listing->table_jumps, TableJump, i);
        add_crossing(&survey, jump->piece, NULL, jump->target);
    }
    tell_functions_from_parts(&survey);
    find_owners(&survey);
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(CodeFunction));
    g_array_set_clear_func(functions, clear_function);
    for (guint i = 0; i < listing->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, i);
        if (roles[i].is_function)
            g_array_append_val(add_function(functions, piece->start, OBSTACLE_NONE)->pieces, i);
        add_inner_functions(functions, listing, piece);
    }
    for (guint i = 0; i < listing->pieces->len; i++)
        if (!roles[i].is_function && roles[i].owner >= 0)
            g_array_append_val(function_at(functions, listing_piece(listing, (guint)roles[i].owner)->start)->pieces, i);
    obstruct_loops_and_lenders(&survey, functions);
    GElf_Ehdr header = {0};
    gelf_getehdr(listing->elf, &header);
    for (guint i = 0; i < functions->len; i++)
        if (g_array_index(functions, CodeFunction, i).pieces->len)
            examine(&survey, &g_array_index(functions, CodeFunction, i), header.e_entry);
    return functions;
}
