#include "client/profctl/verbs/common/command.h"

bool command_parse(const Usage *usage, int *argc, char ***argv, Settings *settings, GError **error) {
    g_autoptr(GOptionContext) context = g_option_context_new(usage->synopsis);
    g_autofree char *name = g_strconcat("profctl ", (*argv)[0], NULL);
    g_set_prgname(name);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_strict_posix(context, usage->takes_command);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);
    if (usage->more_options)
        g_option_context_add_main_entries(context, usage->more_options, NULL);
    if (settings)
        settings_add_options(settings, context, usage->takes_size_cap);
    g_autoptr(GError) wrong = NULL;
    if (!g_option_context_parse(context, argc, argv, &wrong))
        return fail_usage(error, "%s; see '%s --help'", wrong->message, name);
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) { /* which GLib leaves if a later word looks like an option */
        (*argc)--;
        (*argv)++;
    }
    if (settings && !settings_resolve(settings, error))
        return false;
    if (settings)
        settings_find_host_daemon(settings);
    return true;
}
