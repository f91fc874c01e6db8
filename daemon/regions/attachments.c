#include "daemon/regions/attachments.h"

#include <float.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#define MOST_IN_A_PART (INT64_C(1) << 48) /* so that all of a call's parts can be added up */
#define LEAST_ADDRESS (INT64_C(1) << 40)  /* a word of unknown type is shown as a number below this */

static CallPart measure_part(const Collection *collection, const WireEvent *event) {
    return (CallPart){.count = (int64_t)MIN(event->part.count, MOST_IN_A_PART),
                      .ns = (int64_t)MIN(collection_ns(collection, event->part.ticks), MOST_IN_A_PART),
                      .end_ns = collection_moment_ns(collection, event->part.end_ticks)};
}

static void read_callee(const Collection *collection, const Tree *tree, const WireEvent *event, KeptCall *call) {
    const TreeNode *node = event->subject < tree->nodes->len ? tree_node(tree, event->subject) : NULL;
    if (!node || !node->stack || !node->function)
        return;
    CallPart part = measure_part(collection, event);
    part.stack = node->stack;
    part.caller = tree_node(tree, node->caller)->stack;
    if (node->is_hidden) { /* its time stays its caller's */
        part.count = 0;
        if (part.stack == part.caller)
            return;
    }
    int64_t start_ns = collection->run_start_ns + call->start_ns;
    part.is_partial = collection->count_watch && !node->is_hidden &&
                      count_watch_may_have_counted(collection->count_watch, tree->lane->block, node->function, start_ns,
                                                   start_ns + call->duration_ns);
    calls_add_part(call, part);
}

static void read_wait(const Collection *collection, CollectedLane *lane, const WireEvent *event, KeptCall *call) {
    CallPart part = measure_part(collection, event);
    if (!(part.wait = collect_wait(collection, lane, event->subject)))
        return;
    part.stack = part.wait->stack ? part.wait->stack : call->stack;
    calls_add_part(call, part);
}

/* JSON has no number for what is not finite. */
static json_t *real_value(double real) {
    return isfinite(real) ? json_real(real) : json_string(isnan(real) ? "nan" : real > 0 ? "inf" : "-inf");
}

/* With the fewest digits that tell it from other floats: 0.1, and not 0.100000001490116. */
static json_t *float_value(uint32_t bits) {
    float real;
    memcpy(&real, &bits, sizeof real);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtof(text, NULL) == real)
            break;
    }
    return real_value(strtod(text, NULL));
}

static json_t *integer_value(const WireEvent *event) {
    int64_t integer = event->tag.integer;
    bool is_large = integer >= LEAST_ADDRESS || integer <= -LEAST_ADDRESS;
    if (event->flags == WIRE_TAG_ADDRESS || (event->flags == WIRE_TAG_WORD && is_large))
        return json_sprintf("0x%lx", integer);
    if (event->flags == WIRE_TAG_UNSIGNED && integer < 0) /* too large for SQLite and for jansson */
        return json_sprintf("%lu", integer);
    if (event->flags == WIRE_TAG_FLOAT)
        return float_value((uint32_t)integer);
    return event->flags == WIRE_TAG_DOUBLE ? real_value(event->tag.real) : json_integer(integer);
}

/* NULL if its text did not all arrive. */
static json_t *tag_value(const WireEvent *event, const WireEvent *end) {
    if (event->kind == WIRE_EVENT_INTEGER_TAG)
        return integer_value(event);
    if (event->kind == WIRE_EVENT_REAL_TAG)
        return real_value(event->tag.real);
    char text[WIRE_TAG_TEXT_SIZE];
    size_t size = MIN(event->tag.text_size, sizeof text);
    for (size_t at = 0; at < size; at += sizeof event->text) {
        if (++event == end || event->kind != WIRE_EVENT_TEXT)
            return NULL;
        memcpy(text + at, event->text, sizeof event->text);
    }
    g_autofree char *valid = g_utf8_make_valid(size ? text : "", (gssize)size);
    return json_string(valid);
}

static void read_tag(const Collection *collection, const WireEvent *event, const WireEvent *end, json_t **tags) {
    WireName name;
    if (!region_read_name(collection->region, event->tag.name, &name))
        return;
    g_autofree char *key = g_utf8_make_valid(name.text, -1);
    if (!*tags)
        *tags = json_object();
    json_object_set_new(*tags, key, tag_value(event, end));
}

void attachments_read(const Collection *collection, CollectedLane *lane, const WireEvent *events, size_t count,
                      KeptCall *call) {
    json_auto_t *tags = NULL;
    if (events->kind <= WIRE_EVENT_INNER_WAIT)
        call->parts = g_array_sized_new(FALSE, FALSE, sizeof(CallPart), (guint)count);
    for (const WireEvent *event = events; event < events + count; event++) {
        if (event->kind == WIRE_EVENT_CALLEE)
            read_callee(collection, &lane->tree, event, call);
        else if (event->kind == WIRE_EVENT_INNER_WAIT)
            read_wait(collection, lane, event, call);
        else if (event->kind >= WIRE_EVENT_INTEGER_TAG && event->kind <= WIRE_EVENT_TEXT_TAG)
            read_tag(collection, event, events + count, &tags);
    }
    call->tags = tags ? json_dumps(tags, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
}
