#include "client/profctl/flags.h"

#include "client/profctl/command.h"
#include "client/profctl/verbs.h"

#include <stdio.h>
#include <string.h>

/* A tail call of a callback would hide where it came from. clang's own run-time library would take the callbacks. */
#define GCC_BLOCKS " -fsanitize-coverage=trace-pc,trace-cmp -fno-optimize-sibling-calls"
#define CLANG_BLOCKS                                                                                       \
    " -fsanitize-coverage=trace-pc,no-prune,trace-cmp,trace-div,indirect-calls -fno-sanitize-link-runtime" \
    " -fno-optimize-sibling-calls"
#define HOOKS "-finstrument-functions -fno-plt"
/* It would object to the link flags beside -c. */
#define CLANG_HOOKS "-finstrument-functions-after-inlining -Wno-unused-command-line-argument"
/* Hooks on the standard library's inline functions would outnumber the program's own. */
#define GXX_HOOKS HOOKS " -finstrument-functions-exclude-file-list=/include/c++/"

static const char *hook_flags(const char *compiler, bool counts_blocks, GError **error) {
    if (!compiler)
        return HOOKS;
    g_autofree char *command = g_strconcat(compiler, " --version", NULL);
    g_autofree char *version = NULL;
    g_autofree char *complaints = NULL;
    if (!g_spawn_command_line_sync(command, &version, &complaints, NULL, NULL)) {
        (void)fail(error, "cannot run '%s'; name an installed gcc, clang or gfortran with --cc", compiler);
        return NULL;
    }
    if (strstr(version, "clang")) /* with -fno-plt it calls back through registers, which hides blocks from profd */
        return counts_blocks ? CLANG_HOOKS CLANG_BLOCKS : CLANG_HOOKS " -fno-plt";
    if (!strstr(version, "Free Software Foundation")) {
        (void)fail(error, "'%s' is neither gcc nor clang; name one of those, or gfortran, with --cc", compiler);
        return NULL;
    }
    if (strstr(compiler, "++"))
        return counts_blocks ? GXX_HOOKS GCC_BLOCKS : GXX_HOOKS;
    return counts_blocks ? HOOKS GCC_BLOCKS : HOOKS;
}

static char *compile_flags(const char *compiler, bool counts_blocks, GError **error) {
    const char *hooks = hook_flags(compiler, counts_blocks, error);
    g_autofree char *include = installed_path("include");
    return hooks ? g_strdup_printf("-g %s -I%s", hooks, include) : NULL;
}

/* Without -u and --no-as-needed, -flto or the wrong order leaves a program with glibc's empty hooks.
 * Without the index of unwind tables, which gcc -static leaves out, the shim cannot find callers after a jump. */
static char *link_flags(void) {
    g_autofree char *lib = installed_path("lib");
    return g_strdup_printf("-L%s -Wl,-rpath,%s -Wl,--eh-frame-hdr,-u,__cyg_profile_func_enter "
                           "-Wl,--push-state,--no-as-needed -lprofshim -Wl,--pop-state",
                           lib, lib);
}

char *flags_for(const char *compiler, bool counts_blocks, GError **error) {
    g_autofree char *compile = compile_flags(compiler, counts_blocks, error);
    g_autofree char *link = link_flags();
    return compile ? g_strjoin(" ", compile, link, NULL) : NULL;
}

int verb_flags(int argc, char **argv, GError **error) {
    g_autofree char *compiler = NULL;
    gboolean counts_blocks = false, to_compile = false, to_link = false;
    GOptionEntry options[] = {
        {"cc", 0, 0, G_OPTION_ARG_FILENAME, &compiler, "The best flags for this compiler (default: flags for any)",
         "COMPILER"},
        {"blocks", 0, 0, G_OPTION_ARG_NONE, &counts_blocks,
         "Also count lines, branches, loops and values (for cc, unless --cc is given)", NULL},
        {"compile", 0, 0, G_OPTION_ARG_NONE, &to_compile, "Only the flags to compile with", NULL},
        {"link", 0, 0, G_OPTION_ARG_NONE, &to_link, "Only the flags to link with", NULL},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {
        .summary =
            "Prints the compile and link flags for a program that is to be profiled. They go after the sources:\n\n"
            "  cc -O2 app.c $(profctl flags)",
        .options = options};
    if (!command_parse(&usage, &argc, &argv, NULL, error))
        return 1;
    if (argc > 1)
        return fail_usage(error, "unexpected '%s'; name a compiler with --cc", argv[1]);
    const char *chosen = !compiler && counts_blocks ? "cc" : compiler;
    g_autofree char *flags = to_compile == to_link ? flags_for(chosen, counts_blocks, error)
                             : to_compile          ? compile_flags(chosen, counts_blocks, error)
                                                   : link_flags();
    if (flags)
        puts(flags);
    return 0;
}
