#include "schema/model/commands.h"

enum {
    MOST_BYTES = 16 << 20,
    MOST_WATCHED_BYTES = 256 << 10, /* a watch has run after run, and all must fit under the size cap */
    BYTES_PER_ROW = 128,
    MOST_SHARED_ROWS = 1024,
    BRIEF_NS = 50000000, /* a process that ended with less CPU time may fill only a quarter of the room */
    KERNEL_NAME_LENGTH = 15,
    COMPARED_LENGTH = 1024, /* of a line that is longer than a process can tell of itself */
};

#define OTHER_PROGRAMS "[other programs]"

Commands *commands_new(void) {
    Commands commands = {.latest_by_pid = g_hash_table_new(NULL, NULL),
                         .several_by_program = g_hash_table_new(g_str_hash, g_str_equal),
                         .all = g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&commands, sizeof commands);
}

void commands_free(Commands *commands) {
    g_hash_table_unref(commands->latest_by_pid);
    g_hash_table_unref(commands->several_by_program);
    g_ptr_array_unref(commands->all);
    g_free(commands);
}

RunCommand *commands_latest(const Run *run, uint32_t pid) {
    return g_hash_table_lookup(run->commands->latest_by_pid, GUINT_TO_POINTER(pid));
}

static void set_line(Run *run, RunCommand *command, const char *line) {
    command->line = run_text(run, line);
    run->commands->bytes += line ? strlen(line) : 0;
}

RunCommand *commands_keep(Run *run, RunCommand command) {
    Commands *commands = run->commands;
    RunCommand *kept = g_memdup2(&command, sizeof command);
    kept->program = run_text(run, command.program);
    kept->earlier = commands_latest(run, command.pid);
    set_line(run, kept, command.line);
    commands->bytes += BYTES_PER_ROW;
    g_ptr_array_add(commands->all, kept);
    if (kept->pid)
        g_hash_table_insert(commands->latest_by_pid, GUINT_TO_POINTER(kept->pid), kept);
    else
        g_hash_table_insert(commands->several_by_program, (void *)kept->program, kept);
    return kept;
}

static char *name_program(const char *program, const char *line) {
    if (program && *program)
        return g_utf8_make_valid(program, -1);
    g_auto(GStrv) words = NULL;
    if (!line || !g_shell_parse_argv(line, NULL, &words, NULL))
        return g_strdup("[unknown]");
    words[0][strcspn(words[0], " \t\n")] = '\0'; /* a server that sets its title has all its arguments in there */
    const char *slash = strrchr(words[0], '/'), *name = slash ? slash + 1 : words[0];
    return g_utf8_make_valid(name, (gssize)strnlen(name, KERNEL_NAME_LENGTH));
}

static void add_to(Run *run, RunCommand *command, int64_t processes, int64_t cpu_ns) {
    command->row.unstored.calls += processes;
    command->row.unstored.total_ns = add_capped(command->row.unstored.total_ns, cpu_ns);
    if (processes || cpu_ns)
        run_mark_changed(run->changed.commands, &command->row);
}

/* A process that tells its own line cuts it sooner than a source of samples does. */
static bool is_same(const RunCommand *command, const char *program, const char *line, bool may_be_cut) {
    if (!command->line || !line)
        return g_str_equal(command->program, program);
    return strncmp(command->line, line, may_be_cut ? COMPARED_LENGTH : SIZE_MAX) == 0;
}

/* The process's row for that command, or NULL. `is_own` says that the process itself tells of it. */
static RunCommand *find(Run *run, uint32_t pid, const char *program, const char *line, bool is_own) {
    g_autofree char *valid = line ? g_utf8_make_valid(line, -1) : NULL;
    RunCommand *command = commands_latest(run, pid);
    while (command && !is_same(command, program, valid, is_own || !command->was_sampled))
        command = command->earlier;
    if (command && line && (!command->line || (!is_own && !g_str_equal(command->line, valid)))) {
        set_line(run, command, line);
        run_mark_changed(run->changed.commands, &command->row);
    }
    return command;
}

static bool has_room(const Run *run, bool is_brief) {
    size_t most = run->is_watched ? MOST_WATCHED_BYTES : MOST_BYTES;
    return run->commands->bytes < (is_brief ? most / 4 : most);
}

static RunCommand *shared_row(Run *run, const char *program) {
    return g_hash_table_lookup(run->commands->several_by_program, program)
               ?: commands_keep(run, (RunCommand){.program = program});
}

static RunCommand *overflow_row(Run *run, const char *program) {
    GHashTable *several = run->commands->several_by_program;
    bool fits = g_hash_table_size(several) < MOST_SHARED_ROWS || g_hash_table_contains(several, program);
    return shared_row(run, fits ? program : OTHER_PROGRAMS);
}

void commands_add(Run *run, CommandNews news) {
    g_autofree char *program = name_program(news.program, news.line);
    RunCommand *command = find(run, news.pid, program, news.line, false);
    bool is_another = command ? news.is_new && command->was_sampled : news.is_new;
    if (!command && has_room(run, news.has_ended && news.cpu_ns < BRIEF_NS)) {
        command = commands_keep(run, (RunCommand){.pid = news.pid, .program = program, .line = news.line});
        is_another = true;
    } else if (!command) {
        command = overflow_row(run, program);
    }
    command->was_sampled = true;
    add_to(run, command, is_another, news.cpu_ns);
}

void commands_note(Run *run, uint32_t pid, const char *line) {
    g_autofree char *program = name_program(NULL, line);
    if (pid && line && !find(run, pid, program, line, true) && has_room(run, true))
        add_to(run, commands_keep(run, (RunCommand){.pid = pid, .program = program, .line = line}), 1, 0);
}

void commands_add_unclaimed(Run *run, int64_t cpu_ns) { add_to(run, shared_row(run, RUN_NOT_SAMPLED), 0, cpu_ns); }
