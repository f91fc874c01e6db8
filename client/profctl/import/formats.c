#include "client/profctl/import/formats.h"

#include <string.h>
#include <sys/random.h>

#define FOREIGN "this is not " IMPORT_FORMATS

static bool read_text(Import *import, GError **error) {
    static const struct {
        const char *name;
        bool (*recognises)(const char *line);
        bool (*read)(Import *import, GError **error);
    } formats[] = {
        {"lcc prof.out", lcc_recognises, lcc_read},
        {"GCC bb.out", gcc_recognises, gcc_read},
        {"folded stacks", folded_recognises, folded_read},
    };
    if (!import_next_line(import))
        return import_fail(import, error, "the file is empty; did the program end normally?");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!formats[i].recognises(import->line))
            continue;
        import->run->imported_from = formats[i].name;
        if (!formats[i].read(import, error))
            return false;
        if (import->lacks_line_end)
            import_note(import, "the last line had no line end, so the file may have been cut off there");
        return true;
    }
    return import_fail(import, error, FOREIGN);
}

static bool read_any(Import *import, GError **error) {
    const GString *bytes = import->bytes;
    if (tapenade_recognises(bytes)) {
        import->run->imported_from = "tapenade.prof";
        return tapenade_read(import, error);
    }
    if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff"))
        return import_fail(import, error, "this is UTF-16 text; save it as UTF-8");
    if (strlen(bytes->str) < bytes->len) {
        import->offset = strlen(bytes->str);
        return import_fail(import, error, "a zero byte, so " FOREIGN "; if it is compressed, unpack it");
    }
    import->offset = g_str_has_prefix(bytes->str, "\uFEFF") ? 3 : 0;
    return read_text(import, error);
}

Run *formats_read(const char *path, GString *bytes, double clock_rate, GError **error) {
    WireUuid uuid;
    if (getrandom(&uuid, sizeof uuid, 0) != sizeof uuid)
        g_error("the kernel gives no random bytes");
    g_autoptr(Run) run = run_new(&uuid, g_get_real_time() * 1000);
    run->command = run_text(run, path);
    run->is_recorded = run->has_ended = run->is_untimed = true;
    g_auto(Import) import = import_begin(run, bytes, clock_rate);
    if (!read_any(&import, error))
        return NULL;
    run->import_note = import.note->len ? run_text(run, import.note->str) : NULL;
    return g_steal_pointer(&run);
}
