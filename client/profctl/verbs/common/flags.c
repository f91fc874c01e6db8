#include "client/profctl/verbs/common/flags.h"

#include "schema/common/prefix.h"

#include <string.h>

/* A tail call of a callback would hide where it came from. clang's own run-time library would take the callbacks. */
#define GCC_BLOCKS " -fsanitize-coverage=trace-pc,trace-cmp -fno-optimize-sibling-calls"
#define CLANG_BLOCKS \
    " -fsanitize-coverage=trace-pc,no-prune,trace-cmp,trace-div,indirect-calls -fno-sanitize-link-runtime"
#define HOOKS "-finstrument-functions -fno-plt"
/* It would turn recursion into loops before it adds the hooks, and object to the link flags beside -c. */
#define CLANG_ALWAYS " -fno-optimize-sibling-calls -Wno-unused-command-line-argument"
#define CLANG_HOOKS "-finstrument-functions-after-inlining" CLANG_ALWAYS
/* -fprofile is -pg without gprof's start-up files. The rest keep each function in one piece, under its own name and
 * beneath its own caller, as the other hooks do by themselves. */
#define GCC_HOOKS                                                                                                \
    "-fprofile -mfentry -minstrument-return=call -fno-optimize-sibling-calls -fno-partial-inlining -fno-ipa-icf" \
    " -fno-ipa-cp-clone -fno-ipa-sra"
/* Hooks on the standard library's inline functions would outnumber the program's own. */
#define GXX_HOOKS HOOKS " -finstrument-functions-exclude-file-list=/include/c++/"
/* See static_pie.S in the shim. */
#define STATIC_PIE " -Wl,--wrap=_dl_relocate_static_pie,-u,__wrap__dl_relocate_static_pie"

static const char *hook_flags(const Wishes *wishes, GError **error) {
    const char *compiler = wishes->compiler;
    if (!compiler)
        return HOOKS;
    g_autofree char *command = g_strconcat(compiler, " --version", NULL);
    g_autofree char *version = NULL;
    g_autofree char *complaints = NULL;
    if (!g_spawn_command_line_sync(command, &version, &complaints, NULL, NULL)) {
        (void)fail(error, "cannot run '%s'; name an installed gcc, clang or gfortran with --cc", compiler);
        return NULL;
    }
    if (strstr(version, "clang")) { /* with -fno-plt it calls back through registers, which hides blocks from profd */
        if (wishes->counts_inlined)
            return wishes->counts_blocks ? "-finstrument-functions" CLANG_ALWAYS CLANG_BLOCKS : HOOKS CLANG_ALWAYS;
        return wishes->counts_blocks ? CLANG_HOOKS CLANG_BLOCKS : CLANG_HOOKS " -fno-plt";
    }
    if (!strstr(version, "Free Software Foundation")) {
        (void)fail(error, "'%s' is neither gcc nor clang; name one of those, or gfortran, with --cc", compiler);
        return NULL;
    }
    if (!wishes->counts_blocks && !wishes->counts_inlined)
        return GCC_HOOKS;
    if (strstr(compiler, "++"))
        return wishes->counts_blocks ? GXX_HOOKS GCC_BLOCKS : GXX_HOOKS;
    return wishes->counts_blocks ? HOOKS GCC_BLOCKS : HOOKS;
}

/* Without -u and --no-as-needed, -flto or the wrong order leaves a program with glibc's empty hooks.
 * Without the index of unwind tables, which gcc -static leaves out, the shim cannot find callers after a jump.
 * The loader's lazy binding of __return__ would overwrite registers that a tail call needs.
 * The link has the hooks' flags too, since with -flto gcc places some hooks only then. */
char *flags_for(const Wishes *wishes, GError **error) {
    const char *hooks = hook_flags(wishes, error);
    if (!hooks)
        return NULL;
    g_autofree char *include = installed_path("include");
    g_autofree char *lib = installed_path("lib");
    GString *flags = g_string_new(NULL);
    g_string_printf(flags, "-g %s", hooks);
    if (wishes->to_compile || !wishes->to_link)
        g_string_append_printf(flags, " -I%s", include);
    if ((wishes->to_compile || !wishes->to_link) && strstr(hooks, "-finstrument-functions "))
        g_string_append_printf(flags, " -isystem%s/profshim", include); /* see compiler/bits/c++config.h in the shim */
    if (wishes->to_link || !wishes->to_compile)
        g_string_append_printf(flags,
                               " -L%s -Wl,-rpath,%s" STATIC_PIE " -Wl,--eh-frame-hdr,-u,__cyg_profile_func_enter%s"
                               " -Wl,--push-state,--no-as-needed -lprofshim -Wl,--pop-state",
                               lib, lib, strstr(hooks, "-mfentry") ? ",-u,__return__,-z,now" : "");
    return g_string_free(flags, FALSE);
}
