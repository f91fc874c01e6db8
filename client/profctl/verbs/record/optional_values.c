#include "client/profctl/verbs/record/optional_values.h"

#include "schema/wire/heap.h"

static bool is_flag(const GOptionEntry *entries, const char *word) {
    for (; entries && entries->long_name; entries++)
        if (entries->arg == G_OPTION_ARG_NONE && g_str_has_prefix(word, "--") &&
            g_str_equal(word + 2, entries->long_name))
            return true;
    return false;
}

/* Then a word among the options cannot be the command. */
static bool has_command_elsewhere(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (g_str_equal(argv[i], "--") || g_str_equal(argv[i], "-p") || g_str_has_prefix(argv[i], "--pid"))
            return true;
    return false;
}

void optional_values_complete(const Usage *usage, int argc, char **argv) {
    for (int i = 1; i < argc && *argv[i] == '-' && !g_str_equal(argv[i], "--"); i++) {
        char *whole = g_str_equal(argv[i], "--trace")      ? "--trace="
                      : g_str_equal(argv[i], "--keep-all") ? "--keep-all=*"
                                                           : NULL;
        bool has_value = i + 1 < argc && *argv[i + 1] != '-';
        if (g_str_equal(argv[i], "--heap") && !(has_value && wire_parse_heap(argv[i + 1], &(uint64_t){0})))
            argv[i] = "--heap=1";
        else if (whole && !(has_value && has_command_elsewhere(argc, argv)))
            argv[i] = whole;
        else if (!strchr(argv[i], '=') && !is_flag(usage->options, argv[i]) && !is_flag(usage->more_options, argv[i]))
            i += has_value;
    }
}
