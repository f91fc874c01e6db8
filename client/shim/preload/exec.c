/* Gets ready for the next program: it must not hear from the loader about the shim that `profctl record` has it
 * preload, and it must be able to reach profd and know its seccomp filters. */
#include "client/shim/core/identity.h"
#include "client/shim/core/inherited_filters.h"
#include "client/shim/core/next_symbol.h"
#include "client/shim/core/system.h"
#include "client/shim/probes/process.h"
#include "client/shim/timers/timers.h"
#include "schema/wire/environment.h"

#include <link.h>
#include <sched.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD="

/* preload_exec.S makes one for each function that it stands in for. */
typedef struct {
    void *next;
    const char *name;
    long environment_argument; /* its position, or one of those below */
} Starter;

enum { USES_ENVIRON = -1, FOLLOWS_THE_LIST = -2, STARTS_NOTHING = -3, MAY_CHANGE_NETWORK = -4 };

extern Starter starters[], starters_end[];

static const char *shim_path;

static int note_if_shim(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_addr + module->dlpi_phdr[i].p_vaddr == (uintptr_t)_DYNAMIC)
            shim_path = module->dlpi_name;
    return shim_path != NULL;
}

/* Ahead of time, since the loader's lock may be held for good in a forked child. */
__attribute__((constructor)) static void find_starters(void) {
    UNCOUNTED(dl_iterate_phdr(note_if_shim, NULL));
    for (Starter *starter = starters; starter < starters_end; starter++)
        starter->next = next_symbol(starter->name);
}

/* profctl's entry is the last that has the shim's name. */
static char *find_shim(char *list) {
    char *name = NULL;
    for (char *found = list; (found = strstr(found, WIRE_SHIM_NAME)); found++)
        name = found;
    return name;
}

/* In place, which needs no memory. */
static void remove_shim(char *list) {
    char *name = find_shim(list);
    if (!name)
        return;
    char *start = name, *end = name + strlen(WIRE_SHIM_NAME);
    while (start > list && start[-1] != ':' && start[-1] != ' ')
        start--;
    memmove(start - (start > list), end, strlen(end) + 1);
}

/* `arguments` has the six registers, then two words that are no arguments, then those on the stack. */
static void *argument(void *const *arguments, long position) {
    return arguments[position < 6 ? position : position + 2];
}

static char **environment_of(const Starter *starter, void *const *arguments) {
    long position = starter->environment_argument;
    if (position == USES_ENVIRON)
        return environ;
    if (position == FOLLOWS_THE_LIST)
        for (position = 2; argument(arguments, position - 1); position++) {
        }
    return argument(arguments, position);
}

/* make and eval put a variable's value, mostly nothing, in place of the path's ${PLATFORM}. Only the folder above has a
 * shim for certain, so the value is taken out. Returns whether the path was expanded. */
static bool mend_expanded_path(char *list) {
    static const char above[] = "/lib/profd/";
    char *name = find_shim(list);
    if (!name || name == list || name[-1] != '/')
        return false;
    char *value = name - 1;
    while (value > list && value[-1] != '/')
        value--;
    if (*value == '$' || (size_t)(value - list) < strlen(above) ||
        strncmp(value - strlen(above), above, strlen(above)) != 0)
        return false;
    if (value < name - 1)
        memmove(value, name - 1, strlen(name - 1) + 1);
    return true;
}

static bool starts_32_bit_program(const Starter *starter, void *const *arguments) {
    bool is_spawn = strncmp(starter->name, "posix_spawn", strlen("posix_spawn")) == 0;
    if (!is_spawn && (strncmp(starter->name, "exec", strlen("exec")) != 0 || strcmp(starter->name, "execveat") == 0))
        return false;
    char start[EI_NIDENT];
    return system_read_file(argument(arguments, is_spawn), start, sizeof start) > EI_CLASS &&
           strncmp(start, ELFMAG, SELFMAG) == 0 && start[EI_CLASS] == ELFCLASS32;
}

/* After chroot, or as another user, the shim may be out of reach. access() asks as the real user, as whom the new
 * program will mostly run. */
static void prepare_preload(const Starter *starter, void *const *arguments, char **environment) {
    bool is_out_of_reach = shim_path && system_call(SYS_access, shim_path, R_OK) != 0 && errno != EPERM;
    for (char **entry = environment; entry && *entry; entry++) {
        char *list = strncmp(*entry, PRELOAD, strlen(PRELOAD)) == 0 ? *entry + strlen(PRELOAD) : NULL;
        if (list && (is_out_of_reach || (mend_expanded_path(list) && starts_32_bit_program(starter, arguments))))
            remove_shim(list);
    }
}

static void prepare_program(const Starter *starter, void *const *arguments) {
    char **environment = environment_of(starter, arguments);
    timers_prepare_environment(environment);
    inherited_filters_pass_on(environment);
    prepare_preload(starter, arguments, environment);
    process_note_missing_variables(environment);
    if (!identity_variable_in(environment, WIRE_KEY_VARIABLE) ||
        !identity_variable_in(environment, WIRE_SOCKET_VARIABLE))
        process_pass_on_connection(environment ? environment : (char *[]){NULL});
}

static bool changes_network(const Starter *starter, void *const *arguments) {
    if (strcmp(starter->name, "setns") == 0) /* where 0 means any kind */
        return !(int)(intptr_t)arguments[1] || ((intptr_t)arguments[1] & CLONE_NEWNET);
    return (intptr_t)arguments[strcmp(starter->name, "clone") == 0 ? 2 : 0] & CLONE_NEWNET;
}

/* Returns the function to go on to. */
void *exec_prepare(Starter *starter, void *const *arguments) {
    int saved_errno = errno;
    if (!starter->next)
        find_starters();
    if (starter->environment_argument != MAY_CHANGE_NETWORK)
        timers_note_leaving();
    else if (changes_network(starter, arguments))
        process_pass_on_connection(NULL);
    if (starter->environment_argument > STARTS_NOTHING)
        prepare_program(starter, arguments);
    errno = saved_errno;
    return starter->next;
}
