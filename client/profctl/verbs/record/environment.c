#include "client/profctl/verbs/record/environment.h"

#include "schema/common/prefix.h"
#include "schema/wire/environment.h"
#include "schema/wire/key.h"
#include "schema/wire/seccomp.h"
#include "schema/wire/timers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static char **append_to_list(char **environment, const char *variable, const char *item) {
    const char *list = g_environ_getenv(environment, variable);
    g_autofree char *longer = list && *list ? g_strconcat(list, ":", item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, variable, longer, TRUE);
}

/* The daemon's offer with this run's rate, or a rate of 0 if it makes none. */
static char *choose_timers(const char *socket_path, uint32_t rate_hz) {
    g_autofree char *path = g_strconcat(socket_path, WIRE_TIMERS_SUFFIX, NULL);
    g_autofree char *offer = NULL;
    const char *after_rate = g_file_get_contents(path, &offer, NULL, NULL) ? strchr(offer, ' ') : NULL;
    return after_rate ? g_strdup_printf("%u%s", rate_hz, after_rate) : g_strdup("0");
}

/* profctl and profd have lived with these filters, so they are taken to be a container's, which punish nothing. */
static char *describe_filters(void) {
    g_autofree char *status = NULL;
    uint64_t count = g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? wire_count_filters(status) : 0;
    return g_strdup_printf("%0*lx", WIRE_SECCOMP_DIGITS, count << WIRE_SECCOMP_CALL_BITS);
}

char **environment_for_command(const char *socket_path, const WireRun *run, GError **error) {
    const WireIdentity *recorder = &run->recorder;
    g_autofree char *shim = installed_path("lib/profd/x86_64/" WIRE_SHIM_NAME);
    g_autofree char *folder = installed_path("lib/profd/${PLATFORM}"); /* see the shim's CMakeLists.txt */
    g_autofree char *preload = g_build_filename(folder, WIRE_SHIM_NAME, NULL);
    if (access(shim, R_OK) != 0) {
        (void)fail(error, "cannot read %s: %s; install profd again", shim, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) run_text = g_string_new(NULL);
    for (size_t i = 0; i < sizeof recorder->run.bytes; i++)
        g_string_append_printf(run_text, "%02x", recorder->run.bytes[i]);
    char **environment = g_environ_setenv(g_get_environ(), WIRE_RUN_VARIABLE, run_text->str, TRUE);
    environment = g_environ_setenv(environment, WIRE_SOCKET_VARIABLE, socket_path, TRUE);
    g_autofree char *key_path = g_strconcat(socket_path, WIRE_LOCK_SUFFIX, NULL);
    g_autofree char *key = NULL;
    g_file_get_contents(key_path, &key, NULL, NULL);
    environment = g_environ_setenv(environment, WIRE_KEY_VARIABLE, key ? key : "", TRUE);
    g_autofree char *timers = choose_timers(socket_path, run->sampling.rate_hz);
    environment = g_environ_setenv(environment, WIRE_TIMERS_VARIABLE, timers, TRUE);
    g_autofree char *filters = describe_filters();
    environment = g_environ_setenv(environment, WIRE_SECCOMP_VARIABLE, filters, FALSE);
    char modes[] = {(char)('0' + recorder->modes), '\0'};
    environment = recorder->modes ? g_environ_setenv(environment, WIRE_MODES_VARIABLE, modes, TRUE)
                                  : g_environ_unsetenv(environment, WIRE_MODES_VARIABLE);
    /* A program built with AddressSanitizer refuses to start after any other preloaded library. */
    environment = append_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    if (!strchr(shim, ' '))
        return append_to_list(environment, "LD_PRELOAD", preload);
    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    return append_to_list(append_to_list(environment, "LD_LIBRARY_PATH", folder), "LD_PRELOAD", WIRE_SHIM_NAME);
}
