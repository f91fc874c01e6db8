#include "daemon/patching/windows.h"

#include "schema/wire/plan.h"

enum { PAGE_BYTES = 4096, SHORT_REACH = 127 };

typedef struct {
    uint32_t start, end;
} Span;

typedef struct {
    const Listing *listing;
    const Piece *piece; /* of the site at hand */
    GArray *windows;
    GArray *taken; /* of Span: the bytes that are moved or overwritten */
} Layout;

static const Instruction *at(const Layout *layout, guint index) { return listing_instruction(layout->listing, index); }

static bool is_free(const Layout *layout, Span span) {
    for (guint i = layout->taken->len; i-- > 0;)
        if (g_array_index(layout->taken, Span, i).start < span.end &&
            span.start < g_array_index(layout->taken, Span, i).end)
            return false;
    return true;
}

static bool has_target(const Layout *layout, Span span) {
    for (uint32_t address = span.start; address < span.end; address++)
        if (listing_marks(layout->listing, address) & (MARKS_OF_TARGETS | MARK_READ))
            return true;
    return false;
}

static bool is_in_one_page(uint32_t one, uint32_t other) { return one / PAGE_BYTES == other / PAGE_BYTES; }

static bool is_in_piece(const Layout *layout, guint index) {
    return index - layout->piece->first < layout->piece->count;
}

/* The end of the filler after an instruction, which never runs if control does not go on from that. */
static uint32_t dead_end_after(const Layout *layout, guint index) {
    uint32_t start = instruction_end(at(layout, index)), end = start, dead = start;
    if (!instruction_ends_flow(at(layout, index)))
        return end;
    while (is_in_piece(layout, ++index) && at(layout, index)->flow == FLOW_FILLER)
        end = instruction_end(at(layout, index));
    end += end == layout->piece->end ? layout->piece->filler_after : 0;
    while (dead < end && !has_target(layout, (Span){dead, dead + 1}))
        dead++;
    return dead;
}

/* A moved call still returns to its own place, so it can only be a window's last. */
static bool can_move(const Instruction *one, bool is_last) {
    if (instruction_calls(one))
        return is_last && !(one->traits & USES_STACK_POINTER);
    return one->flow != FLOW_FIXED && one->flow != FLOW_MARKER && (is_last || !instruction_ends_flow(one));
}

static Span span_of(const Layout *layout, Window window, uint32_t patch_size) {
    uint32_t start = at(layout, window.first)->address;
    return (Span){start, MAX(start + patch_size, instruction_end(at(layout, window.last)))};
}

static bool can_be_window(const Layout *layout, Window window) {
    if (!is_in_piece(layout, window.first) || !is_in_piece(layout, window.last))
        return false;
    for (guint i = window.first; i <= window.last; i++)
        if (!can_move(at(layout, i), i == window.last))
            return false;
    Span span = span_of(layout, window, 0);
    return !has_target(layout, (Span){span.start + 1, span.end}) && is_free(layout, span);
}

static bool has_room(const Layout *layout, Window window, uint32_t size) {
    Span span = span_of(layout, window, size);
    return span.end <= dead_end_after(layout, window.last) && is_in_one_page(span.start, span.start + size - 1) &&
           is_free(layout, span);
}

/* The smallest window around an instruction, going forward where it can. */
static bool find_window(const Layout *layout, guint site, uint32_t size, bool may_move_call, Window *found) {
    for (Window from = {.first = site, .last = site}; can_be_window(layout, from); from.first--)
        for (*found = from; can_be_window(layout, *found); found->last++) {
            if (found->last != site && instruction_calls(at(layout, found->last)) && !may_move_call)
                break;
            if (has_room(layout, *found, size))
                return true;
        }
    return false;
}

static void take(Layout *layout, Window window, uint32_t size) {
    Span span = span_of(layout, window, size);
    g_array_append_val(layout->taken, span);
    g_array_append_val(layout->windows, window);
}

/* The window before may simply go on. */
static bool extend_last_window(Layout *layout, guint site) {
    if (!layout->windows->len)
        return false;
    Window *last = &g_array_index(layout->windows, Window, layout->windows->len - 1);
    Window rest = {.first = last->last + 1, .last = site};
    if (site <= last->last)
        return true;
    if (!is_in_piece(layout, last->last) || !can_move(at(layout, last->last), false) || !can_be_window(layout, rest) ||
        has_target(layout, (Span){at(layout, rest.first)->address, at(layout, rest.first)->address + 1}))
        return false;
    Span span = span_of(layout, rest, 0);
    g_array_append_val(layout->taken, span);
    last->last = site;
    return true;
}

static bool cover(Layout *layout, guint site) {
    enum { NEARBY_INSTRUCTIONS = 2 };
    const Window *last =
        layout->windows->len ? &g_array_index(layout->windows, Window, layout->windows->len - 1) : NULL;
    Window window;
    if (last && site <= last->last + NEARBY_INSTRUCTIONS && extend_last_window(layout, site))
        return true;
    if (find_window(layout, site, WIRE_PATCH_BYTES, false, &window) ||
        find_window(layout, site, WIRE_PATCH_BYTES, true, &window)) {
        take(layout, window, WIRE_PATCH_BYTES);
        return true;
    }
    if (extend_last_window(layout, site))
        return true;
    if (!find_window(layout, site, WIRE_SHORT_PATCH_BYTES, true, &window))
        return false;
    window.relay = UINT32_MAX;
    take(layout, window, WIRE_SHORT_PATCH_BYTES);
    return true;
}

/* A thread that stands at a relay is unwound by the rule of that place, which must so be the rule of the short jump. */
static bool suits(const Layout *layout, uint32_t jump, uint32_t relay) {
    int64_t distance = (int64_t)relay - (jump + WIRE_SHORT_PATCH_BYTES);
    return distance >= -SHORT_REACH - 1 && distance <= SHORT_REACH && is_in_one_page(jump, relay) &&
           is_in_one_page(jump, relay + WIRE_PATCH_BYTES - 1) && relay + WIRE_PATCH_BYTES <= layout->piece->end &&
           listing_frame(layout->listing, relay) == listing_frame(layout->listing, jump);
}

static uint32_t relay_in_filler(Layout *layout, uint32_t jump, guint before) {
    Span span = {.end = MIN(dead_end_after(layout, before), (uint32_t)layout->piece->end)};
    span.start = span.end - WIRE_PATCH_BYTES;
    if (span.end < instruction_end(at(layout, before)) + WIRE_PATCH_BYTES || !is_free(layout, span) ||
        !suits(layout, jump, span.start))
        return 0;
    g_array_append_val(layout->taken, span);
    return span.start;
}

static uint32_t relay_in_moved_code(Layout *layout, uint32_t jump, guint first) {
    uint32_t start = at(layout, first)->address;
    for (Window window = {first, first, .is_for_relay = true};
         can_be_window(layout, window) && !instruction_calls(at(layout, window.last)); window.last++) {
        if (!has_room(layout, window, 2 * WIRE_PATCH_BYTES))
            continue;
        if (!suits(layout, jump, start + WIRE_PATCH_BYTES))
            return 0;
        take(layout, window, 2 * WIRE_PATCH_BYTES);
        return start + WIRE_PATCH_BYTES;
    }
    return 0;
}

/* Filler costs nothing. Other code is taken from as near as can be, since that mostly runs just as often. */
static uint32_t find_relay(Layout *layout, guint site) {
    uint32_t (*const finders[])(Layout *, uint32_t, guint) = {relay_in_filler, relay_in_moved_code};
    uint32_t jump = at(layout, site)->address, relay = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(finders); i++)
        for (guint away = 0; away <= SHORT_REACH && !relay; away++) {
            guint index = away % 2 ? site - (away + 1) / 2 : site + away / 2;
            relay = is_in_piece(layout, index) ? finders[i](layout, jump, index) : 0;
        }
    return relay;
}

static void move_to_piece_of(Layout *layout, guint instruction) {
    layout->piece =
        listing_piece(layout->listing, (guint)listing_piece_around(layout->listing, at(layout, instruction)->address));
}

static int lowest_first(const void *one, const void *other) {
    const Window *a = one, *b = other;
    return (a->first > b->first) - (a->first < b->first);
}

static bool lay_out(const Listing *listing, const CodeFunction *function, bool has_tail_calls, GArray *windows) {
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(Span));
    Layout layout = {.listing = listing, .windows = g_array_set_size(windows, 0), .taken = taken};
    for (guint i = 0; i < function->sites->len; i++) {
        const Site *site = &g_array_index(function->sites, Site, i);
        move_to_piece_of(&layout, site->instruction);
        bool is_needed = !function->obstacle || !site_is_exit(site) || (site->kind == SITE_TAIL_CALL && has_tail_calls);
        if (is_needed && !cover(&layout, site->instruction))
            return false;
    }
    for (guint i = 0, count = windows->len; i < count; i++) {
        Window window = g_array_index(windows, Window, i);
        move_to_piece_of(&layout, window.first);
        if (window.relay && !(window.relay = find_relay(&layout, window.first)))
            return false;
        g_array_index(windows, Window, i) = window;
    }
    g_array_sort(windows, lowest_first);
    return true;
}

GArray *windows_choose(const Listing *listing, CodeFunction *function) {
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(Window));
    while ((int)function->obstacle < FIRST_OBSTACLE_TO_COUNTING && !lay_out(listing, function, true, windows) &&
           !(function->obstacle && lay_out(listing, function, false, windows)))
        function->obstacle = function->obstacle ? OBSTACLE_NO_ROOM_AT_ENTRY : OBSTACLE_NO_ROOM_AT_EXIT;
    return (int)function->obstacle < FIRST_OBSTACLE_TO_COUNTING ? windows : g_array_set_size(windows, 0);
}
