#include "client/profctl/verbs/import/formats.h"

#include <string.h>

#define FOREIGN "this is not " IMPORT_FORMATS

static bool read_text(Import *import, GError **error) {
    static const struct {
        const char *name;
        bool (*recognises)(const Import *import);
        bool (*read)(Import *import, GError **error);
    } formats[] = {
        {"GCC bb.out", gcc_recognises, gcc_read},
        {"perf script", perf_recognises, perf_read},
        {"lcc prof.out", lcc_recognises, lcc_read},
        {"folded stacks", folded_recognises, folded_read},
    };
    if (!import_next_line(import))
        return import_fail(import, error, "the file is empty; did the program end normally?");
    while (*import->line == '#')
        if (!import_next_line(import))
            return import_fail(import, error, "the file has only comments; did the profiler take any samples?");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!formats[i].recognises(import))
            continue;
        import->format = formats[i].name;
        if (!formats[i].read(import, error))
            return false;
        for (guint run = 0; import->lacks_line_end && run < import->runs->len; run++) {
            import_use_run(import, g_array_index(import->runs, ImportedRun, run).run);
            import_note(import, "the last line had no line end, so the file may have been cut off there");
        }
        return true;
    }
    return import_fail(import, error, FOREIGN);
}

static bool convert_utf16(Import *import, GError **error) {
    GString *bytes = import->bytes;
    gsize size;
    g_autofree char *text = g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, &size, NULL);
    if (!text)
        return import_fail(import, error, "this UTF-16 text is damaged or cut off; save it again");
    g_string_append_len(g_string_truncate(bytes, 0), text, (gssize)size);
    return true;
}

static bool read_any(Import *import, GError **error) {
    const GString *bytes = import->bytes;
    if (tapenade_recognises(bytes)) {
        import->format = "tapenade.prof";
        return tapenade_read(import, error);
    }
    if (pprof_recognises(bytes)) {
        import->format = "pprof";
        return pprof_read(import, error);
    }
    if ((g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff")) &&
        !convert_utf16(import, error))
        return false;
    if (strlen(bytes->str) < bytes->len) {
        import->offset = strlen(bytes->str);
        return import_fail(import, error, "a zero byte, so " FOREIGN);
    }
    import->offset = g_str_has_prefix(bytes->str, "\uFEFF") ? 3 : 0;
    return read_text(import, error);
}

GArray *formats_read(const char *path, GString *bytes, double clock_rate, GError **error) {
    g_auto(Import) import = import_begin(path, bytes, clock_rate);
    return read_any(&import, error) ? g_array_ref(import.runs) : NULL;
}
