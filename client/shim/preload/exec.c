/* After chroot, or as another user, a program may no longer reach the shim that `profctl record` has it preload, and
 * the loader would print an error in each program that it starts. So the shim then takes itself out of LD_PRELOAD. */
#include "client/shim/next_symbol.h"
#include "client/shim/system.h"
#include "client/shim/timers/timers.h"
#include "schema/wire/environment.h"

#include <link.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD="

/* exec_x86_64.S makes one for each function that starts a program, ends one or unloads a library. */
typedef struct {
    void *next;
    const char *name;
    long environment_argument; /* its position, or one of those below */
} Starter;

enum { USES_ENVIRON = -1, FOLLOWS_THE_LIST = -2, STARTS_NOTHING = -3 };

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
    dl_iterate_phdr(note_if_shim, NULL);
    for (Starter *starter = starters; starter < starters_end; starter++)
        starter->next = next_symbol(starter->name);
}

/* profctl's entry is the last that has the shim's name. It is blanked in place, which needs no memory. */
static void remove_shim(char *list) {
    char *name = NULL;
    for (char *found = list; (found = strstr(found, WIRE_SHIM_NAME)); found++)
        name = found;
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

/* Returns the function to go on to. access() asks as the real user, as whom the new program will mostly run. */
void *exec_prepare(Starter *starter, void *const *arguments) {
    int saved_errno = errno;
    if (!starter->next)
        find_starters();
    timers_note_leaving();
    if (starter->environment_argument == STARTS_NOTHING)
        return starter->next;
    timers_prepare_environment(environment_of(starter, arguments));
    if (shim_path && system_call(SYS_access, shim_path, R_OK) != 0 && errno != EPERM)
        for (char **entry = environment_of(starter, arguments); entry && *entry; entry++)
            if (strncmp(*entry, PRELOAD, strlen(PRELOAD)) == 0)
                remove_shim(*entry + strlen(PRELOAD));
    errno = saved_errno;
    return starter->next;
}
