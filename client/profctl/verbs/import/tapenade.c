/* The tapenade.prof of Tapenade's classic event recorder, in its machine's byte order and without padding:
 *   i32 number of names; for each: i32 id, i32 length, the text
 *   to the end, events: i32 id, i32 kind, u64 cycles since the first, u32 low bits of the AD stack's bytes */
#include "client/profctl/verbs/import/checkpoints.h"
#include "client/profctl/verbs/import/formats.h"
#include "client/profctl/verbs/import/nesting.h"

#include <string.h>

enum { IDS = 4093, EVENT_SIZE = 20 };

#define CUT_OFF "; copy or record it again"

typedef struct {
    const char *routine;
    ClassicEvent kind;
    CheckpointMoment at;
} Event;

typedef struct {
    Import *import;
    bool is_big_endian;
    const char *names[IDS];
    GArray *open; /* of Event: the beginnings of the routines that have not ended */
    uint64_t cycles;
    bool was_stopped;
    Nesting *nesting;
    Checkpoints *checkpoints;
} Reader;

static uint64_t number_at(const GString *bytes, size_t offset, size_t width, bool is_big_endian) {
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | (uint8_t)bytes->str[offset + (is_big_endian ? i : width - 1 - i)];
    return number;
}

static bool starts_with_name_count(const GString *bytes, bool is_big_endian) {
    uint64_t count = bytes->len >= 4 ? number_at(bytes, 0, 4, is_big_endian) : 0;
    return count > 0 && count <= IDS && (bytes->len < 8 || number_at(bytes, 4, 4, is_big_endian) < IDS);
}

bool tapenade_recognises(const GString *bytes) {
    return starts_with_name_count(bytes, false) || starts_with_name_count(bytes, true);
}

/* The offset stays at a record's start while it is read, for errors to name. */
static uint64_t field(const Reader *reader, size_t offset, size_t width) {
    return number_at(reader->import->bytes, reader->import->offset + offset, width, reader->is_big_endian);
}

static size_t bytes_left(const Import *import) { return import->bytes->len - import->offset; }

static bool read_name(Reader *reader, GError **error) {
    Import *import = reader->import;
    if (bytes_left(import) < 8)
        return import_fail(import, error, "tapenade.prof is cut off among its names" CUT_OFF);
    uint64_t id = field(reader, 0, 4), length = field(reader, 4, 4);
    if (id >= IDS || reader->names[id] || length > IMPORT_LONGEST_NAME)
        return import_fail(import, error,
                           "a name with the id %lu and %lu bytes cannot be; is the file damaged, or not tapenade.prof?",
                           id, length);
    if (bytes_left(import) < 8 + length)
        return import_fail(import, error, "tapenade.prof is cut off in a name" CUT_OFF);
    g_autofree char *name = g_strchomp(g_strndup(import->bytes->str + import->offset + 8, length));
    reader->names[id] = run_text(import->run, *name ? name : "[unknown]");
    import->offset += 8 + length;
    return true;
}

static const Event *innermost(const Reader *reader) {
    return reader->open->len ? &g_array_index(reader->open, Event, reader->open->len - 1) : NULL;
}

/* The recorder ends the routines that are open when it writes, with the figures of their beginnings. */
static bool is_made_up(const Reader *reader, Event event) {
    const Event *begin = innermost(reader);
    return event.kind == CLASSIC_END && begin && begin->at.ticks == event.at.ticks &&
           begin->at.bytes == event.at.bytes && bytes_left(reader->import) / EVENT_SIZE <= reader->open->len;
}

static bool follow(Reader *reader, Event event, GError **error) {
    Import *import = reader->import;
    const Event *begin = innermost(reader);
    if (event.kind == CLASSIC_END && (!begin || begin->routine != event.routine))
        return import_fail(import, error, "%s ends, but %s is running; give each profilebegin its profileend",
                           event.routine, begin ? begin->routine : "nothing");
    if (is_made_up(reader, event)) {
        reader->was_stopped = true;
    } else if (event.at.ticks < reader->cycles) {
        return import_fail(import, error,
                           "time runs backwards, as when the recorder's 32-bit counter wraps; profile a shorter run");
    } else {
        reader->cycles = event.at.ticks;
        checkpoints_add_event(reader->checkpoints, event.kind, event.routine, event.at);
    }
    int64_t time;
    if (!import_amount(import, reader->cycles, &time, error))
        return false;
    if (event.kind == CLASSIC_BEGIN) {
        g_array_append_val(reader->open, event);
        return nesting_enter(reader->nesting, import_function(import, NULL, event.routine, (SourceLine){0}), time,
                             error);
    }
    if (event.kind == CLASSIC_END) {
        g_array_set_size(reader->open, reader->open->len - 1);
        nesting_leave(reader->nesting, time);
    }
    import->run->duration_ns = import->run->is_untimed ? 0 : time;
    return true;
}

static bool read_event(Reader *reader, GError **error) {
    Import *import = reader->import;
    if (bytes_left(import) < EVENT_SIZE)
        return import_fail(import, error, "tapenade.prof is cut off before the end of an event" CUT_OFF);
    uint64_t id = field(reader, 0, 4), kind = field(reader, 4, 4);
    if (id >= IDS || !reader->names[id] || kind < CLASSIC_BEGIN || kind > CLASSIC_END_PLAIN_RUN)
        return import_fail(import, error, "an event of kind %lu for the id %lu cannot be; is tapenade.prof damaged?",
                           kind, id);
    if (!follow(reader, (Event){reader->names[id], kind, {field(reader, 8, 8), (uint32_t)field(reader, 16, 4)}}, error))
        return false;
    import->offset += EVENT_SIZE;
    return true;
}

bool tapenade_read(Import *import, GError **error) {
    import_add_run(import, NULL);
    import_set_unit(import, "cycles");
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(Event));
    g_autoptr(Nesting) nesting = nesting_new(import);
    g_autoptr(Checkpoints) checkpoints = checkpoints_new();
    Reader reader = {.import = import,
                     .is_big_endian = !starts_with_name_count(import->bytes, false),
                     .open = open,
                     .nesting = nesting,
                     .checkpoints = checkpoints};
    uint64_t names = field(&reader, 0, 4);
    for (import->offset = 4; names; names--)
        if (!read_name(&reader, error))
            return false;
    do {
        if (!read_event(&reader, error))
            return false;
    } while (bytes_left(import));
    if (open->len)
        return import_fail(import, error, "tapenade.prof is cut off before the end of %s" CUT_OFF,
                           innermost(&reader)->routine);
    if (reader.was_stopped)
        import_note(import, "routines that had not ended count up to the last event");
    nesting_finish(nesting);
    checkpoints_store(checkpoints, import);
    return true;
}
