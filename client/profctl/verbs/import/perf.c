/* The text of `perf script`: for each sample a heading, and then its call graph if it has one. A sample weighs its
 * period, as in `perf report`. */
#include "client/profctl/verbs/import/formats.h"
#include "client/profctl/verbs/import/perf_line.h"
#include "client/profctl/verbs/import/samples.h"

#include <math.h>
#include <string.h>

typedef struct {
    Import *import;
    Samples *samples;
    char *only_event;  /* that the file's header lists; may be NULL */
    bool has_headings; /* that a time or an event marks as such */
    bool has_empty_headings, has_any_frame;
    /* The sample being read. */
    bool is_open, has_call_graph;
    int64_t weight;
    size_t last_line;
    GArray *frames; /* of PerfFrame, innermost first */
    GPtrArray *stack;
} Reader;

static bool is_other_record(const char *line) { return strstr(line, "PERF_RECORD_"); }

/* Without a time, it takes a frame with perf's padding, on this line or the next. */
bool perf_recognises(const Import *import) {
    PerfHeading heading = perf_line_heading(import->line, import->indent);
    const char *next = import->bytes->str + MIN(import->offset, import->bytes->len);
    g_autofree char *start = g_strndup(next + strspn(next, "\r\n"), 32);
    return heading.has_time || is_other_record(import->line) || (heading.frame && strchr(heading.frame, ' ')) ||
           g_regex_match_simple("\\A\t(?=[ 0-9a-f]{16}(\\s|$)) *[0-9a-f]+(\\s|$)(?<=.{17})", start,
                                G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

/* The comments before the first sample have been cut into lines already. */
static char *find_only_event(const Import *import) {
    static const char prefix[] = "# event : name = ";
    const char *name = NULL;
    for (const char *line = import->bytes->str; line < import->line; line += strlen(line) + 1) {
        line += strspn(line, "\n");
        if (!g_str_has_prefix(line, prefix) || g_str_has_prefix(line + strlen(prefix), "dummy"))
            continue;
        if (name)
            return NULL;
        name = line + strlen(prefix);
    }
    const char *end = name ? strstr(name, ", ") : NULL;
    return end ? g_strndup(name, (size_t)(end - name)) : NULL;
}

/* "cycles" for cycles:ppp, cycles/period=1000/ and cpu_core/cycles/P. */
static char *plain_event(const char *event) {
    g_auto(GStrv) parts = g_strsplit(event, "/", 3);
    bool is_in_slashes = parts[0] && parts[1] && *parts[1] && !strchr(parts[1], '=');
    char *name = g_strdup(is_in_slashes ? parts[1] : parts[0]), *colon = strrchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")])
        *colon = '\0';
    return name;
}

static Unit unit_of(const char *event, bool has_period) {
    if (!has_period)
        return (Unit){.kind = UNIT_TICKS, .name = "samples"};
    if (!event)
        return (Unit){.kind = UNIT_TICKS, .name = "events"};
    if (g_str_equal(event, "cpu-clock") || g_str_equal(event, "task-clock"))
        return (Unit){.kind = UNIT_NANOSECONDS};
    return (Unit){.kind = g_str_has_suffix(event, "cycles") ? UNIT_TICKS : UNIT_OTHER, .name = event};
}

static bool end_sample(Reader *reader, GError **error) {
    if (!reader->is_open)
        return true;
    reader->is_open = false;
    reader->has_any_frame |= reader->frames->len > 0;
    g_ptr_array_set_size(reader->stack, (int)reader->frames->len);
    for (guint i = reader->frames->len; i-- > 0;) {
        PerfFrame *frame = &g_array_index(reader->frames, PerfFrame, i);
        bool is_inlined =
            !*frame->module && i + 1 < reader->frames->len && g_str_equal(frame->address, frame[1].address);
        frame->module = is_inlined ? frame[1].module : frame->module;
        reader->stack->pdata[i] = import_module_function(reader->import, frame->module, frame->symbol, (SourceLine){0});
    }
    reader->import->run->unstored.samples++;
    double weight = (double)reader->weight; /* one event in so many was sampled */
    return samples_add(reader->samples, reader->stack, reader->weight, weight * fmax(weight - 1, 0), error);
}

static const char *cut_out(PerfField field) {
    if (field.start)
        field.start[field.length] = '\0';
    return field.start;
}

static bool begin_sample(Reader *reader, PerfHeading heading, GError **error) {
    if (!end_sample(reader, error))
        return false;
    const char *event = heading.event.start ? cut_out(heading.event) : reader->only_event;
    if (!samples_use_measure(reader->samples, event)) {
        g_autofree char *plain = event ? plain_event(event) : NULL;
        if (!samples_add_measure(reader->samples, event, unit_of(plain, heading.period.start), error))
            return false;
    }
    reader->is_open = true;
    reader->has_call_graph = false;
    g_array_set_size(reader->frames, 0);
    if (heading.frame) {
        PerfFrame frame = perf_line_frame(heading.frame);
        g_array_append_val(reader->frames, frame);
    }
    return import_count(reader->import, heading.period.start ? cut_out(heading.period) : "1", &reader->weight, error);
}

static bool add_frame(Reader *reader, GError **error) {
    Import *import = reader->import;
    /* With -F ip,sym, a heading is an empty line. */
    reader->has_empty_headings |= !import->runs->len;
    if (!reader->is_open && !reader->has_empty_headings)
        return import_fail(import, error, "a frame that belongs to no sample; is the file mixed with other output?");
    bool is_first = reader->has_empty_headings && (!reader->is_open || import->line_number > reader->last_line + 1);
    if (is_first && !begin_sample(reader, (PerfHeading){0}, error))
        return false;
    if (!reader->has_call_graph)
        g_array_set_size(reader->frames, 0); /* the heading's address was that of data */
    reader->has_call_graph = true;
    PerfFrame frame = perf_line_frame(import->line);
    if (reader->frames->len <= IMPORT_MOST_DEPTH) /* one more, for samples_add() to refuse */
        g_array_append_val(reader->frames, frame);
    return true;
}

static bool read_line(Reader *reader, GError **error) {
    Import *import = reader->import;
    char *line = import->line;
    bool has_address = import->indent && perf_line_starts_with_address(line);
    if (has_address && line[-(ptrdiff_t)import->indent] == '\t')
        return add_frame(reader, error);
    if (*line == '#' || *line == '|') /* the second is source code */
        return true;
    if (is_other_record(line))
        return end_sample(reader, error);
    PerfHeading heading = perf_line_heading(line, import->indent);
    if (heading.has_time || heading.event.start) {
        if (reader->has_empty_headings)
            return import_fail(import, error,
                               "the frames before this sample have no heading; is the file's start cut off?");
        reader->has_headings = true;
        return begin_sample(reader, heading, error);
    }
    if (!reader->has_headings && (heading.frame || heading.period.start || !import->indent || has_address))
        return begin_sample(reader, heading, error);
    if (has_address) /* its tab has become blanks */
        return add_frame(reader, error);
    return import->indent || /* a source line or registers */
           import_fail(import, error, "neither a sample nor a frame; is the file cut off, or mixed with other output?");
}

/* The one that stands for time, or else the one with the most samples. */
static Run *main_run(const Import *import) {
    Run *best = NULL;
    bool best_is_time = false;
    for (guint i = 0; i < import->runs->len; i++) {
        const ImportedRun *one = &g_array_index(import->runs, ImportedRun, i);
        g_autofree char *event = one->measure ? plain_event(one->measure) : NULL;
        bool is_time = unit_of(event, true).kind != UNIT_OTHER;
        if (!best || (is_time != best_is_time ? is_time : one->run->unstored.samples > best->unstored.samples)) {
            best = one->run;
            best_is_time = is_time;
        }
    }
    return best;
}

bool perf_read(Import *import, GError **error) {
    g_autoptr(Samples) samples = samples_new(import);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(PerfFrame));
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autofree char *only_event = find_only_event(import);
    Reader reader = {.import = import, .samples = samples, .only_event = only_event, .frames = frames, .stack = stack};
    for (; import->line; reader.last_line = import->line_number, import_next_line(import))
        if (!read_line(&reader, error))
            return false;
    if (!end_sample(&reader, error))
        return false;
    if (!reader.has_any_frame)
        return import_fail(import, error, "no sample says where it was taken; use 'perf script -F +ip,+sym,+dso'");
    samples_finish(samples, main_run(import));
    return true;
}
