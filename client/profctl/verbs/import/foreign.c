#include "client/profctl/verbs/import/foreign.h"

#include <string.h>

#define PERF_DATA "a perf.data file; import its text: perf script -i FILE | profctl import /dev/stdin"
#define OLD_PPROF "; convert it, and import the result: go tool pprof -proto PROGRAM FILE >profile.pb.gz"
#define RECORD "or record the program with 'profctl record'"
#define MAGIC(text) text, sizeof(text) - 1

enum { HEAD_BYTES = 4096 };

static const struct {
    const char *start;
    size_t size;
    const char *advice;
} binaries[] = {
    {MAGIC("PERFILE2"), PERF_DATA},
    {MAGIC("2ELIFREP"), PERF_DATA},
    {MAGIC("gmon\1\0\0\0"),
     "gprof's gmon.out, which has no names or stacks; read it with 'gprof PROGRAM FILE', " RECORD},
    {MAGIC("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"), "a gperftools CPU profile" OLD_PPROF},
    {MAGIC("\177ELF"), "a program; to profile it, use 'profctl record'"},
    {MAGIC("SQLite format 3\0"), "an SQLite database; if it is profd's, use 'profctl merge' or --db"},
    {MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd; unpack it first"},
    {MAGIC("\3757zXZ\0"), "compressed with xz; unpack it first"},
    {MAGIC("BZh91AY"), "compressed with bzip2; unpack it first"},
    {MAGIC("PK\3\4"), "a zip archive; unpack it first"},
};

/* Several of these have lines that end in a number, and would pass for folded stacks. */
static const struct {
    const char *pattern, *advice;
} texts[] = {
    {"\\A(\\xef\\xbb\\xbf)?\\s*(# callgrind format|version: *[0-9.]+\\s*$|creator: )|^events: +\\w[^;\\n]*$",
     "a callgrind file, which has no stacks; read it with callgrind_annotate or KCachegrind, " RECORD},
    {"^# +(Overhead|Children) .*Symbol",
     "the text of 'perf report'; import the samples instead: perf script | profctl import /dev/stdin"},
    {"\\AFlat profile:", "gprof's report, which has no stacks; record the program with 'profctl record'"},
    {"\\A(heap profile: |\\w+ profile: total |--- (contention|mutex|heapz|threadz))",
     "pprof's older text format" OLD_PPROF},
};

const char *foreign_advice(const GString *bytes) {
    for (size_t i = 0; i < G_N_ELEMENTS(binaries); i++)
        if (bytes->len >= binaries[i].size && !memcmp(bytes->str, binaries[i].start, binaries[i].size))
            return binaries[i].advice;
    g_autofree char *head = g_strndup(bytes->str, HEAD_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (g_regex_match_simple(texts[i].pattern, head, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
            return texts[i].advice;
    return NULL;
}
