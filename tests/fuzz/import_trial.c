#include "client/profctl/verbs/import/foreign.h"
#include "client/profctl/verbs/import/formats.h"
#include "schema/store/format.h"
#include "schema/store/writer.h"
#include "tests/fuzz/trials.h"

static const char *const texts[] = {
    "1\na.c\n3\nf 1 2 3 4 g a.c 5 6\nf 1 2 3 1 f a.c 7 3\ng 1 0 5 1 ? ? 0 0\n3\n1 2 3 5\n1 0 5 1\n1 5 6 4\n",
    "Basic block jump tracing (with call & ret) finished on X\n"
    "Jump from block 0x1 to block 0x3 executed 2 time(s)\nJump from block 0x3 to block 0x1 executed 2 time(s)\n"
    "Jump from block 0x1 to block 0x2 executed 1 time(s)\nJump from block 0x0 to block 0x1 executed 1 time(s)\n"
    "Basic block profiling finished on X\nFile a.d, 3 basic blocks\n"
    "Block #1: executed 1 time(s) address= 0x1 function= f line= 1 file= a.c\n"
    "Block #2: executed 1 time(s) address= 0x2 function= f line= 2 file= a.c\n"
    "Block #3: executed 2 time(s) address= 0x3 function= g line= 5 file= a.c\n",
    "# from 1\na;b;c 5\na;b;a;c 7\na;c;b;c;b 11\nb 2\n",
    "# event : name = cycles:u, , id = { 1 }\n"
    "my app 12/13 [001] 5.25:     250000 cpu-clock:pppH: \n\t            116a f+0x21 (inlined)\n"
    "\t            116a g(int)+0x21 (/a b (deleted))\n  a.c:4\n\t            11da [unknown] ([vdso])\n\n"
    "app 12 5.5: PERF_RECORD_EXIT(12:12)\n"
    "             app    12 5.75:          3 cpu_core/cycles/P:      5641d77d816e f+0x25 (/a) ilen: 3 insn: 48\n",
    "\n\t            116e f\n\t            1186 g\n\n\n\t            116e f\n\n",
    "tmux: server 12    2004008 faults:      5641d77d816e f (/a)\n   2004008      5641d77d816e g\n",
};

static GString *sound_tapenade_file(void) {
    static const int32_t names[] = {2, 1, 4, 'f' | ' ' << 8, 2, 4, 'f' | '_' << 8 | 'b' << 16};
    static const int32_t events[][3] = {{2, 1, 0},  {1, 4, 0}, {1, 5, 8},  {1, 1, 8}, {1, 2, 8}, {1, 6, 8},
                                        {2, 3, 16}, {2, 1, 0}, {2, 3, 64}, {2, 2, 0}, {2, 2, 0}};
    GString *file = g_string_new_len((const char *)names, sizeof names);
    for (int32_t i = 0; i < (int32_t)G_N_ELEMENTS(events); i++)
        g_string_append_len(file, (const char *)(int32_t[]){events[i][0], events[i][1], 10 * i, 0, events[i][2]}, 20);
    return file;
}

/* Two sample types, and two samples through an inlined function and through code without a name. */
static GString *sound_pprof_file(void) {
    static const char file[] = "\x0a\4\x08\1\x10\2"
                               "\x0a\4\x08\3\x10\4"
                               "\x12\x08\x0a\2\1\2\x12\2\1\x0a"
                               "\x12\6\x08\1\x10\2\x10\x14"
                               "\x1a\4\x08\1\x28\5"
                               "\x22\x0c\x08\1\x10\1\x22\2\x08\1\x22\2\x08\2"
                               "\x22\4\x08\2\x10\1"
                               "\x2a\4\x08\1\x10\5"
                               "\x2a\6\x08\2\x10\6\x20\5"
                               "\x32\0\x32\1n\x32\5count\x32\3cpu\x32\2ms\x32\1f\x32\1g"
                               "\x5a\4\x08\3\x10\4\x60\x0a";
    return g_string_new_len(file, sizeof file - 1);
}

static void spoil(GString *file, Input *input) {
    uint64_t how = input_take(input, 1), at = input_take(input, 2) % (file->len + 1);
    char byte = (char)input_take(input, 1);
    g_autoptr(GString) rest = g_string_new_len(file->str + at, (gssize)MIN(file->len - at, 1000));
    if (how % 5 == 0 && at < file->len)
        file->str[at] = byte;
    else if (how % 5 == 1)
        g_string_insert_c(file, (gssize)at, "0123456789 ;\r\n-?"[byte & 15]);
    else if (how % 5 == 2)
        g_string_erase(file, (gssize)at, (gssize)MIN(file->len - at, (uint8_t)byte));
    else if (how % 5 == 3)
        g_string_append_len(file, rest->str, (gssize)rest->len);
    else if (at < file->len && (uint8_t)file->str[at] <= '9')
        file->str[at] = (char)((file->str[at] & ~7) | (byte & 7));
}

/* Random bytes seldom look like a profile, so most inputs are edits of a sound one. */
static GString *make_file(Input *input) {
    uint64_t kind = input_take(input, 1) % (G_N_ELEMENTS(texts) + 3);
    if (kind > G_N_ELEMENTS(texts) + 1)
        return g_string_new_len((const char *)input->bytes, (gssize)input->size);
    GString *file = kind < G_N_ELEMENTS(texts)    ? g_string_new(texts[kind])
                    : kind == G_N_ELEMENTS(texts) ? sound_tapenade_file()
                                                  : sound_pprof_file();
    for (uint64_t edits = 1 << input_take(input, 1) % 5; edits && input->size; edits--)
        spoil(file, input);
    return file;
}

static void check_stored(Run *run) {
    static Database *database;
    if (!database) {
        database = database_open_scratch("a temporary database");
        for (int version = 0; version < format_version; version++)
            database_run_script(database, format_migrations[version]);
    }
    Writer writer = writer_begin(database);
    writer_add_run(&writer, run);
    int64_t is_sound = database_integer(
        database, "SELECT (SELECT coalesce(sum(self_amount), 0) FROM metric_functions) ="
                  " (SELECT coalesce(sum(total_amount), 0) FROM metric_stacks JOIN stacks ON id = stack_id"
                  " WHERE parent_id = 0) AND"
                  " (SELECT coalesce(sum(self_ns), 0) FROM functions) ="
                  " (SELECT coalesce(sum(total_ns), 0) FROM stacks WHERE parent_id = 0)"
                  " AND (SELECT coalesce(sum(calls), 0) FROM functions) = (SELECT coalesce(sum(calls), 0) FROM edges)");
    g_autoptr(GError) error = NULL;
    if (!database_check(database, &error) || !is_sound)
        g_error("%s", error ? error->message : "the totals of an import do not add up");
    database_run_script(database, "ROLLBACK");
    g_ptr_array_unref(writer.runs);
    g_ptr_array_unref(writer.new_ids);
}

void import_trial(const uint8_t *bytes, size_t size) {
    static const double rates[] = {0, 1e-3, 99, 3e9};
    Input input = {bytes, size};
    double rate = rates[input_take(&input, 1) % G_N_ELEMENTS(rates)];
    g_autoptr(GString) file = make_file(&input);
    g_autoptr(GError) error = NULL;
    if (foreign_advice(file))
        return;
    g_autoptr(GArray) runs = formats_read("file", file, rate, &error);
    for (guint i = 0; runs && i < runs->len; i++)
        check_stored(g_array_index(runs, ImportedRun, i).run);
    if (!runs && !g_str_has_prefix(error->message, "file, line ") && !g_str_has_prefix(error->message, "file, offset "))
        g_error("an error names no place: %s", error->message);
}
