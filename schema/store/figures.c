/* Packed figures are JSON at four bits a character, which hex() and replace() can unpack in any sqlite3 shell:
 * {"SUBJECT":{"VALUE,VALUE,...":[STEP,...],...},...}. A step is the distance from the subject's last id. Rows with the
 * same values share them, as most stacks that were sampled once do.
 * SQL can make no blob, so it may store the hexadecimal digits as text instead. */
#include "schema/store/figures.h"

#include "schema/model/run.h"

enum { COMMA = 0xA, MINUS, AFTER_VALUES, AFTER_SUBJECT, AFTER_STEPS, AFTER_LAST_STEPS };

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
        function[CALLS] += times * values[CALLS];
        edge[CALLS] += times * values[CALLS];
        for (int i = TOTAL_CPU; i <= TOTAL_BLOCKED; i++) {
            function[i] += times * values[i];
            edge[TOTAL_CPU] += times * values[i];
        }
    }
    if (!links.host_id)
        return;
    uint64_t *host = figures_of(figures, OF_FUNCTION, links.host_id);
    for (int i = SELF_CPU; i <= SELF_BLOCKED; i++)
        host[i] += times * values[i];
    if (links.host_id != links.function_id) {
        host[INLINE_SHIFT] -= times * self;
        figures_of(figures, OF_FUNCTION, links.function_id)[INLINE_SHIFT] += times * self;
    }
}

typedef struct {
    const FigureRow *row;
    int64_t first_id; /* of the rows with its subject and values */
} Entry;

static int compare(int64_t one, int64_t other) { return (one > other) - (one < other); }

static int in_packed_order(const void *one, const void *other) {
    const Entry *a = one, *b = other;
    if (a->row->subject != b->row->subject)
        return compare(a->row->subject, b->row->subject);
    return a->first_id != b->first_id ? compare(a->first_id, b->first_id) : compare(a->row->id, b->row->id);
}

static guint hash_values(const void *key) {
    const FigureRow *row = key;
    guint hash = (guint)row->subject;
    for (int i = 0; i < FIGURES_PER_ROW; i++)
        hash = run_hash(hash, row->values[i]);
    return hash;
}

static gboolean same_values(const void *one, const void *other) {
    const FigureRow *a = one, *b = other;
    return a->subject == b->subject && memcmp(a->values, b->values, sizeof a->values) == 0;
}

int figures_count_values(const FigureRow *row) {
    int count = FIGURES_PER_ROW;
    while (count && !row->values[count - 1])
        count--;
    return count;
}

static GArray *sorted_entries(Figures *figures) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GHashTable) firsts = g_hash_table_new(hash_values, same_values);
    GHashTableIter all;
    g_hash_table_iter_init(&all, figures);
    for (FigureRow *row; g_hash_table_iter_next(&all, (void **)&row, NULL);) {
        if (!figures_count_values(row))
            continue;
        const FigureRow *first = g_hash_table_lookup(firsts, row);
        if (!first || row->id < first->id)
            g_hash_table_add(firsts, row);
        g_array_append_vals(entries, &(Entry){row, 0}, 1);
    }
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        entry->first_id = ((const FigureRow *)g_hash_table_lookup(firsts, entry->row))->id;
    }
    g_array_sort(entries, in_packed_order);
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
        const FigureRow *row = entries[i].row;
        bool is_first = i == 0 || entries[i - 1].row->subject != row->subject;
        bool is_last = i + 1 == sorted->len || entries[i + 1].row->subject != row->subject;
        if (is_first)
            append_number(digits, row->subject, AFTER_SUBJECT);
        for (int j = 0, count = row->id == entries[i].first_id ? figures_count_values(row) : 0; j < count; j++)
            append_number(digits, (int64_t)row->values[j], j + 1 < count ? COMMA : AFTER_VALUES);
        uint8_t ending = is_last                                          ? AFTER_LAST_STEPS
                         : entries[i + 1].first_id != entries[i].first_id ? AFTER_STEPS
                                                                          : COMMA;
        append_number(digits, row->id - (is_first ? 0 : entries[i - 1].row->id), ending);
    }
    const uint8_t *pair = digits->data + digits->len % 2;
    for (guint i = 0; i < digits->len / 2; i++, pair += 2)
        digits->data[i] = (uint8_t)(pair[0] << 4 | pair[1]);
    return g_byte_array_set_size(digits, digits->len / 2);
}

typedef struct {
    const uint8_t *bytes;
    size_t at, count; /* in digits */
    bool is_text;
} Reader;

/* Returns what ends the number. */
static int read_number(Reader *reader, uint64_t *number) {
    uint64_t size = 0, sign = 1;
    while (reader->at < reader->count) {
        size_t at = reader->at++;
        int digit = reader->is_text ? g_ascii_xdigit_value((char)reader->bytes[at])
                                    : reader->bytes[at / 2] >> (at % 2 ? 0 : 4) & 0xF;
        if (digit < COMMA) {
            size = size * 10 + (uint64_t)digit;
        } else if (digit == MINUS) {
            sign = -sign;
        } else {
            *number = sign * size;
            return digit;
        }
    }
    *number = 0;
    return AFTER_LAST_STEPS;
}

/* Reads one list of values and the steps that go with it. Returns what ends those. */
static int add_group(Figures *figures, Reader *reader, int64_t subject, uint64_t *id) {
    uint64_t values[FIGURES_PER_ROW], step;
    int count = 0, ending = COMMA;
    while (ending == COMMA && count < FIGURES_PER_ROW)
        ending = read_number(reader, &values[count++]);
    do {
        ending = read_number(reader, &step);
        uint64_t *sums = figures_of(figures, subject, (int64_t)(*id += step));
        for (int i = 0; i < count; i++)
            sums[i] += values[i];
    } while (ending == COMMA);
    return ending;
}

static void add_moved(Figures *figures, sqlite3_value *packed, const int64_t amounts[OF_RUN + 1]) {
    Reader reader = {.is_text = sqlite3_value_type(packed) == SQLITE_TEXT};
    reader.bytes = sqlite3_value_blob(packed);
    reader.count = (size_t)sqlite3_value_bytes(packed) * (reader.is_text ? 1 : 2);
    for (uint64_t subject; read_number(&reader, &subject) == AFTER_SUBJECT;) {
        uint64_t id = (uint64_t)amounts[subject > OF_RUN ? OF_FUNCTION : subject];
        while (add_group(figures, &reader, (int64_t)subject, &id) == AFTER_STEPS)
            continue;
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
