#include "daemon/symbols/unwinding/address_space.h"

#include "daemon/symbols/by_address.h"

typedef struct {
    uint64_t end; /* first, so that counting those at or below an address gives the first span that ends after it */
    uint64_t start, bias;
    Image *image; /* a reference; may be NULL */
} Span;

struct AddressSpace {
    GArray *spans; /* in order, and apart */
    bool is_32_bit;
};

static void clear_span(void *span) { image_unref(((Span *)span)->image); }

static void insert_spans(AddressSpace *space, guint at, const Span *spans, guint count) {
    for (guint i = 0; i < count; i++)
        image_ref(spans[i].image);
    g_array_insert_vals(space->spans, at, spans, count);
}

AddressSpace *address_space_new(const AddressSpace *forked_from) {
    AddressSpace *space = g_new(AddressSpace, 1);
    space->spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_array_set_clear_func(space->spans, clear_span);
    if (forked_from)
        insert_spans(space, 0, (const Span *)forked_from->spans->data, forked_from->spans->len);
    space->is_32_bit = forked_from && forked_from->is_32_bit;
    return space;
}

void address_space_free(AddressSpace *space) {
    g_array_unref(space->spans);
    g_free(space);
}

void address_space_map(AddressSpace *space, Images *images, uint32_t pid, const Mapping *mapping) {
    Image *image = images_open(images, pid, mapping);
    if (image && image->rules)
        space->is_32_bit = image->is_32_bit;
    Span span = {.start = mapping->start,
                 .end = mapping->start + mapping->size,
                 .bias = image ? image_bias(image, mapping) : 0,
                 .image = image};
    guint first = count_at_or_below(space->spans, span.start), end = first;
    while (end < space->spans->len && g_array_index(space->spans, Span, end).start < span.end)
        end++;
    Span pieces[3];
    guint count = 0;
    if (first < end && g_array_index(space->spans, Span, first).start < span.start) {
        pieces[count] = g_array_index(space->spans, Span, first);
        pieces[count++].end = span.start;
    }
    pieces[count++] = span;
    if (first < end && g_array_index(space->spans, Span, end - 1).end > span.end) {
        pieces[count] = g_array_index(space->spans, Span, end - 1);
        pieces[count++].start = span.end;
    }
    insert_spans(space, end, pieces, count);
    g_array_remove_range(space->spans, first, end - first);
}

void address_space_read_maps(AddressSpace *space, Images *images, uint32_t pid, uint32_t tid) {
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/maps", pid, tid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        Mapping mapping;
        char permissions[5];
        if (mapping_parse(*line, &mapping, permissions) && strchr(permissions, 'x'))
            address_space_map(space, images, tid, &mapping);
    }
}

unsigned address_space_word_size(const AddressSpace *space) { return space->is_32_bit ? 4 : 8; }

bool address_space_find(const AddressSpace *space, uint64_t address, Place *place, Image **image) {
    guint index = count_at_or_below(space->spans, address);
    const Span *span = index < space->spans->len ? &g_array_index(space->spans, Span, index) : NULL;
    bool is_mapped = span && span->start <= address;
    *image = is_mapped ? span->image : NULL;
    *place = (Place){*image, address - (is_mapped ? span->bias : 0)};
    return is_mapped;
}

static bool is_module_of(const WirePlan *plan, const WireModule *module) {
    return plan->build_id_size == module->build_id_size &&
           memcmp(plan->build_id, module->build_id, module->build_id_size) == 0 &&
           memcmp(&plan->stamp, &module->stamp, sizeof plan->stamp) == 0;
}

uint64_t address_space_leave_stub(const AddressSpace *space, Place stub, bool *is_probe) {
    const WirePlace *place = wire_plan_place(stub.image->plan, stub.address);
    *is_probe = !place || place->kind != WIRE_PLACE_COPY;
    for (guint i = 0; place && i < space->spans->len; i++) {
        const Span *span = &g_array_index(space->spans, Span, i);
        if (span->image && span->image->rules && is_module_of(stub.image->plan, &span->image->module) &&
            span->bias + place->address - span->start < span->end - span->start)
            return span->bias + place->address;
    }
    return 0;
}
