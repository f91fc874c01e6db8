#include "client/shim/core/identity.h"

#include "client/shim/core/handover.h"
#include "client/shim/core/memory.h"
#include "schema/arch/ticks.h"
#include "schema/wire/environment.h"
#include "schema/wire/process_stat.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>

enum { START_ENVIRONMENT_SIZE = 256 << 10 };

/* The environment as it was at exec: `environ` is NULL before libc is set up, and a program may have cleared it. */
typedef struct {
    char **current; /* which comes first */
    char *text;
    size_t size;
} StartEnvironment;

static const char *value_if_named(const char *entry, const char *name) {
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' && entry[length + 1] ? entry + length + 1 : NULL;
}

static const char *find_variable(const StartEnvironment *start, const char *name) {
    const char *value = NULL;
    for (char **entry = start->current; entry && *entry && !value; entry++)
        value = value_if_named(*entry, name);
    for (size_t at = 0; at < start->size && !value; at += strlen(start->text + at) + 1)
        value = value_if_named(start->text + at, name);
    return value;
}

static bool find_socket(const StartEnvironment *start, char *path, size_t size) {
    for (size_t i = 0; i < WIRE_SOCKET_PLACES; i++) {
        const char *value = find_variable(start, wire_socket_places[i].variable);
        if (!value)
            continue;
        if (*value != '/' && (system_call(SYS_getcwd, path, size) < 0 || !text_append(path, size, "/")))
            return false;
        return text_append(path, size, value) && text_append(path, size, wire_socket_places[i].suffix);
    }
    return false;
}

const char *identity_variable_in(char **environment, const char *name) {
    return find_variable(&(StartEnvironment){.current = environment}, name);
}

bool identity_socket_in(char **environment, char *path, size_t size) {
    return find_socket(&(StartEnvironment){.current = environment}, path, size);
}

const char *identity_find_variable(const char *name) { return identity_variable_in(environ, name); }

bool identity_find_socket(char *path, size_t size) { return identity_socket_in(environ, path, size); }

static bool parse_uuid(const char *text, WireUuid *uuid) {
    if (!text || strlen(text) != 2 * sizeof *uuid)
        return false;
    for (size_t i = 0; text[i]; i++)
        uuid->bytes[i / 2] = (uint8_t)(uuid->bytes[i / 2] << 4 | (text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10));
    return true;
}

static WireClock choose_clock(const char *wanted) {
    char sources[128];
    int tsc_mode = PR_TSC_ENABLE;
    system_call(SYS_prctl, PR_GET_TSC, &tsc_mode);
    system_read_file(WIRE_CLOCKSOURCES_PATH, sources, sizeof sources);
    bool usable = tsc_mode == PR_TSC_ENABLE && strstr(sources, "tsc ");
    return usable && !(wanted && strcmp(wanted, "monotonic") == 0) ? WIRE_CLOCK_TSC : WIRE_CLOCK_MONOTONIC_RAW;
}

static bool read_environment(WireIdentity *identity) {
    StartEnvironment start = {.current = environ, .text = memory_map(START_ENVIRONMENT_SIZE)};
    if (start.text)
        start.size = system_read_file("/proc/self/environ", start.text, START_ENVIRONMENT_SIZE);
    identity->run_is_given = parse_uuid(find_variable(&start, WIRE_RUN_VARIABLE), &identity->run);
    const char *modes = find_variable(&start, WIRE_MODES_VARIABLE);
    identity->modes = identity->run_is_given && modes ? (uint32_t)(*modes - '0') : 0;
    for (size_t i = 0; i < WIRE_RANK_VARIABLES && !identity->rank_plus_one; i++)
        identity->rank_plus_one = wire_parse_rank(find_variable(&start, wire_rank_variables[i]));
    const char *budget = find_variable(&start, WIRE_OVERHEAD_VARIABLE);
    if (!budget || !wire_parse_budget(budget, &identity->budget_per_million))
        identity->budget_per_million = WIRE_BUDGET_DEFAULT;
    const char *tags = find_variable(&start, WIRE_TAGS_VARIABLE);
    for (size_t i = 0; tags && tags[i] && i < sizeof identity->tags; i++)
        identity->tags[i] = tags[i];
    identity->clock = choose_clock(find_variable(&start, WIRE_CLOCK_VARIABLE));
    bool found = find_socket(&start, identity->socket_path, sizeof identity->socket_path);
    InheritedRun inherited;
    if (!find_variable(&start, WIRE_SOCKET_VARIABLE) && handover_find_inherited(&inherited) &&
        (inherited.run_is_given || !found)) {
        identity->run = inherited.run;
        identity->run_is_given = inherited.run_is_given;
        identity->modes = inherited.modes;
        identity->socket_path[0] = '\0'; /* or the run would go to the user's own daemon */
        found = true;
    }
    handover_take_key(find_variable(&start, WIRE_KEY_VARIABLE));
    if (start.text)
        memory_unmap(start.text, START_ENVIRONMENT_SIZE);
    return found;
}

/* `pid` 0 is this process, whose number under /proc may be another namespace's. Returns the parent's, or 0. */
static uint64_t read_process(uint64_t pid, WireProcessId *id) {
    char path[40] = "/proc/", text[512];
    if (pid)
        text_append_number(path, sizeof path, pid, 10);
    text_append(path, sizeof path, pid ? "/stat" : "self/stat");
    WireProcessStat stat = {0};
    system_read_file(path, text, sizeof text);
    wire_parse_process_stat(text, &stat);
    *id = (WireProcessId){.pid = pid ? pid : (uint64_t)system_call(SYS_getpid), .start_time = stat.start_time};
    return stat.parent;
}

/* A short process is gone before profd could look for its ancestors. */
static void read_lineage(WireIdentity *identity, const WireIdentity *inherited) {
    uint64_t parent = read_process(0, &identity->lineage[0]);
    if (inherited)
        memcpy(identity->lineage + 1, inherited->lineage, sizeof identity->lineage - sizeof *identity->lineage);
    else if (!identity->run_is_given)
        for (size_t i = 1; i < WIRE_LINEAGE_LENGTH && parent; i++)
            parent = read_process(parent, &identity->lineage[i]);
    struct stat namespace = {0};
    if (system_call(SYS_stat, "/proc/self/ns/pid", &namespace) == 0)
        identity->pid_namespace = namespace.st_ino;
}

static bool describe_process(WireIdentity *identity, const WireIdentity *inherited) {
    if (system_call(SYS_getrandom, &identity->id, sizeof identity->id, GRND_INSECURE) != sizeof identity->id)
        return false;
    if (!inherited) {
        if (!identity->run_is_given)
            identity->run = identity->id;
        identity->command_size =
            (uint32_t)system_read_file("/proc/self/cmdline", identity->command, sizeof identity->command);
    }
    read_lineage(identity, inherited);
    identity->started_at_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME);
    identity->start_ticks = wire_ticks(identity->clock);
    return true;
}

bool identity_describe(WireIdentity *identity, const WireIdentity *inherited) {
    if (inherited)
        *identity = *inherited;
    else if (getauxval(AT_SECURE) || !read_environment(identity))
        return false;
    return describe_process(identity, inherited);
}

bool identity_describe_visited(WireIdentity *identity) {
    identity->modes = WIRE_MODE_VISITED;
    identity->clock = choose_clock(NULL);
    return describe_process(identity, NULL);
}
