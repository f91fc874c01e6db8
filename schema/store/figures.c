/* Packed figures are JSON at four bits a character, which hex() and replace() can unpack in any sqlite3 shell:
 * {"CHANNEL":{"STEP":VALUE,...},...}. A channel is eight times the subject plus the value's index, and a step is the
 * distance from the channel's last id. SQL can make no blob, so it may store the hexadecimal digits as text instead. */
#include "schema/store/figures.h"

#include "schema/model/run.h"

enum { AFTER_STEP = 0xA, MINUS, AFTER_VALUE, AFTER_CHANNEL, AFTER_LAST_VALUE };

static guint hash_row(const void *key) {
    const FigureRow *row = key;
    return run_hash((uint64_t)row->subject, (uint64_t)row->id);
}

static gboolean same_row(const void *one, const void *other) {
    const FigureRow *a = one, *b = other;
    return a->subject == b->subject && a->id == b->id;
}

Figures *figures_new(void) { return g_hash_table_new_full(hash_row, same_row, g_free, NULL); }

uint64_t *figures_of(Figures *figures, int64_t subject, int64_t id) {
    FigureRow wanted = {.subject = subject, .id = id};
    return ((FigureRow *)run_find_or_copy(figures, &wanted, sizeof wanted))->values;
}

void figures_pass_on(Figures *figures, StackLinks links, const uint64_t *values, int sign) {
    uint64_t times = (uint64_t)sign, self = values[SELF_CPU] + values[SELF_BLOCKED] + values[SELF_PREEMPTED];
    if (links.edge_id) {
        uint64_t *function = figures_of(figures, OF_FUNCTION, links.function_id);
        uint64_t *edge = figures_of(figures, OF_EDGE, links.edge_id);
        for (int i = CALLS; i <= TOTAL_PREEMPTED; i++) {
            function[i] += times * values[i];
            edge[MIN(i, TOTAL_CPU)] += times * values[i];
        }
    }
    if (!links.host_id)
        return;
    uint64_t *host = figures_of(figures, OF_FUNCTION, links.host_id);
    for (int i = SELF_CPU; i <= SELF_PREEMPTED; i++)
        host[i] += times * values[i];
    if (links.host_id != links.function_id) {
        host[INLINE_SHIFT] -= times * self;
        figures_of(figures, OF_FUNCTION, links.function_id)[INLINE_SHIFT] += times * self;
    }
}

typedef struct {
    int64_t channel, id, value;
} Entry;

static int by_channel_and_id(const void *one, const void *other) {
    const Entry *a = one, *b = other;
    return a->channel != b->channel ? (a->channel > b->channel) - (a->channel < b->channel)
                                    : (a->id > b->id) - (a->id < b->id);
}

static GArray *sorted_entries(Figures *figures) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    GHashTableIter all;
    g_hash_table_iter_init(&all, figures);
    for (const FigureRow *row; g_hash_table_iter_next(&all, (void **)&row, NULL);)
        for (int i = 0; i < FIGURES_PER_ROW; i++)
            if (row->values[i])
                g_array_append_vals(entries,
                                    &(Entry){row->subject * FIGURES_PER_ROW + i, row->id, (int64_t)row->values[i]}, 1);
    g_array_sort(entries, by_channel_and_id);
    return entries;
}

static void append_number(GByteArray *digits, int64_t number, uint8_t ending) {
    uint8_t text[24], *end = text + sizeof text, *at = end;
    *--at = ending;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--at = (uint8_t)(rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = MINUS;
    g_byte_array_append(digits, at, (guint)(end - at));
}

GByteArray *figures_pack(Figures *figures) {
    g_autoptr(GArray) sorted = sorted_entries(figures);
    const Entry *entries = (const Entry *)sorted->data;
    GByteArray *digits = g_byte_array_new();
    g_byte_array_append(digits, &(uint8_t){0}, 1); /* a leading zero, which stays if it makes the count even */
    for (guint i = 0; i < sorted->len; i++) {
        bool is_first = i == 0 || entries[i - 1].channel != entries[i].channel;
        bool is_last = i + 1 == sorted->len || entries[i + 1].channel != entries[i].channel;
        if (is_first)
            append_number(digits, entries[i].channel, AFTER_CHANNEL);
        append_number(digits, entries[i].id - (is_first ? 0 : entries[i - 1].id), AFTER_STEP);
        append_number(digits, entries[i].value, is_last ? AFTER_LAST_VALUE : AFTER_VALUE);
    }
    const uint8_t *pair = digits->data + digits->len % 2;
    for (guint i = 0; i < digits->len / 2; i++, pair += 2)
        digits->data[i] = (uint8_t)(pair[0] << 4 | pair[1]);
    return g_byte_array_set_size(digits, digits->len / 2);
}

static void add_moved(Figures *figures, sqlite3_value *packed, const int64_t amounts[OF_RUN + 1]) {
    bool is_text = sqlite3_value_type(packed) == SQLITE_TEXT, is_negative = false;
    const uint8_t *bytes = sqlite3_value_blob(packed);
    size_t count = (size_t)sqlite3_value_bytes(packed) * (is_text ? 1 : 2);
    uint64_t number = 0, channel = 0, id = 0;
    for (size_t i = 0; i < count; i++) {
        int digit = is_text ? g_ascii_xdigit_value((char)bytes[i]) : bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xF;
        if (digit < AFTER_STEP) {
            number = number * 10 + (uint64_t)digit;
            continue;
        }
        if (digit == AFTER_CHANNEL) {
            channel = number;
            uint64_t subject = channel / FIGURES_PER_ROW;
            id = (uint64_t)amounts[subject > OF_RUN ? OF_FUNCTION : subject];
        } else if (digit == AFTER_STEP) {
            id += number;
        } else if (digit != MINUS) {
            figures_of(figures, (int64_t)(channel / FIGURES_PER_ROW), (int64_t)id)[channel % FIGURES_PER_ROW] +=
                is_negative ? -number : number;
        }
        is_negative = digit == MINUS;
        number = 0;
    }
}

void figures_add_packed(Figures *figures, sqlite3_value *packed) {
    add_moved(figures, packed, (const int64_t[OF_RUN + 1]){0});
}

void figures_move_ids(sqlite3_context *context, int count, sqlite3_value **arguments) {
    int64_t amounts[OF_RUN + 1] = {0};
    for (int subject = OF_FUNCTION; subject < MIN(count, OF_RUN); subject++)
        amounts[subject] = sqlite3_value_int64(arguments[subject]);
    g_autoptr(Figures) figures = figures_new();
    add_moved(figures, arguments[0], amounts);
    g_autoptr(GByteArray) packed = figures_pack(figures);
    sqlite3_result_blob64(context, packed->data, packed->len, SQLITE_TRANSIENT);
}
