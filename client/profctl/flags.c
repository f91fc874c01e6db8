#include "client/profctl/flags.h"

#include "client/profctl/command.h"
#include "client/profctl/verbs.h"

#include <stdio.h>
#include <string.h>

static const char *hook_flags(const char *compiler, GError **error) {
    if (!compiler)
        return "-finstrument-functions";
    g_autofree char *command = g_strconcat(compiler, " --version", NULL);
    g_autofree char *version = NULL;
    g_autofree char *complaints = NULL;
    if (!g_spawn_command_line_sync(command, &version, &complaints, NULL, NULL)) {
        (void)fail(error, "cannot run '%s'; name an installed gcc, clang or gfortran with --cc", compiler);
        return NULL;
    }
    if (strstr(version, "clang")) /* which would object to the link flags beside -c */
        return "-finstrument-functions-after-inlining -Wno-unused-command-line-argument";
    if (!strstr(version, "Free Software Foundation")) {
        (void)fail(error, "'%s' is neither gcc nor clang; name one of those, or gfortran, with --cc", compiler);
        return NULL;
    }
    /* Hooks on the standard library's inline functions would outnumber the program's own. */
    return strstr(compiler, "++") ? "-finstrument-functions -finstrument-functions-exclude-file-list=/include/c++/"
                                  : "-finstrument-functions";
}

char *flags_for(const char *compiler, GError **error) {
    const char *hooks = hook_flags(compiler, error);
    g_autofree char *include = installed_path("include");
    g_autofree char *lib = installed_path("lib");
    /* Without -u and --no-as-needed, -flto or the wrong order leaves a program with glibc's empty hooks.
     * Without the index of unwind tables, which gcc -static leaves out, the shim cannot find callers after a jump. */
    return hooks ? g_strdup_printf(
                       "-g %s -fno-plt -I%s -L%s -Wl,-rpath,%s -Wl,--eh-frame-hdr,-u,__cyg_profile_func_enter "
                       "-Wl,--push-state,--no-as-needed -lprofshim -Wl,--pop-state",
                       hooks, include, lib, lib)
                 : NULL;
}

int verb_flags(int argc, char **argv, GError **error) {
    g_autofree char *compiler = NULL;
    GOptionEntry options[] = {
        {"cc", 0, 0, G_OPTION_ARG_FILENAME, &compiler, "The best flags for this compiler (default: flags for any)",
         "COMPILER"},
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
    g_autofree char *flags = flags_for(compiler, error);
    if (flags)
        puts(flags);
    return 0;
}
