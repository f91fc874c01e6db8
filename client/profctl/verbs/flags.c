#include "client/profctl/verbs/common/flags.h"
#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/verbs.h"

#include <stdio.h>

int verb_flags(int argc, char **argv, GError **error) {
    g_autofree char *compiler = NULL;
    Wishes wishes = {0};
    GOptionEntry options[] = {
        {"cc", 0, 0, G_OPTION_ARG_FILENAME, &compiler,
         "The cheapest hooks for this compiler (default: slower ones that suit any)", "COMPILER"},
        {"blocks", 0, 0, G_OPTION_ARG_NONE, &wishes.counts_blocks,
         "Also count lines, branches, loops and values (for cc, unless --cc is given)", NULL},
        {"inlined", 0, 0, G_OPTION_ARG_NONE, &wishes.counts_inlined,
         "Also count inlined functions, at several times the cost", NULL},
        {"compile", 0, 0, G_OPTION_ARG_NONE, &wishes.to_compile, "Only the flags to compile with", NULL},
        {"link", 0, 0, G_OPTION_ARG_NONE, &wishes.to_link, "Only the flags to link with", NULL},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {
        .summary =
            "Prints the compile and link flags for a program that is to be profiled. They go after the sources:\n\n"
            "  cc -O2 app.c $(profctl flags --cc cc)",
        .options = options};
    if (!command_parse(&usage, &argc, &argv, NULL, error))
        return 1;
    if (argc > 1)
        return fail_usage(error, "unexpected '%s'; name a compiler with --cc", argv[1]);
    wishes.compiler = !compiler && wishes.counts_blocks ? "cc" : compiler;
    g_autofree char *flags = flags_for(&wishes, error);
    if (flags)
        puts(flags);
    return 0;
}
