#include "daemon/sampling/process_command.h"

#include "schema/arch/ticks.h"
#include "schema/common/command_line.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_LINE_BYTES = 8192,
    MOST_EMPTY_ARGUMENTS = 2, /* at the end */
    MOST_READINGS = 4,
    LONGEST_PREPARATION_NS = 10000000, /* on a core between fork and exec, which counts for the new program */
};

/* Returns -1 if the process has gone. */
static ssize_t read_proc(uint32_t pid, const char *name, char *bytes, size_t size) {
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t count = read(fd, bytes, size);
    close(fd);
    return count;
}

char *process_command_read(uint32_t pid) {
    char words[MOST_LINE_BYTES];
    ssize_t size = read_proc(pid, "cmdline", words, sizeof words);
    ssize_t end = size;
    while (end > 0 && !words[end - 1])
        end--;
    if (size - end > MOST_EMPTY_ARGUMENTS + 1) /* a server that sets its title pads it */
        size = end;
    return size > 0 ? command_line_join(words, (size_t)size) : NULL;
}

void process_command_clear(ProcessCommand *command) { g_clear_pointer(&command->line, g_ref_string_release); }

void process_command_retry(ProcessCommand *command) {
    if (!command->readings_left)
        return;
    g_autofree char *line = process_command_read(command->pid);
    command->readings_left = line ? 0 : command->readings_left - 1;
    command->line = line ? g_ref_string_new(line) : NULL;
    command->read_at_ns = wire_clock_ns(CLOCK_MONOTONIC);
}

void process_command_adopt(ProcessCommand *command) {
    if (command->line)
        return;
    char name[WIRE_THREAD_NAME_SIZE + 1] = {0};
    read_proc(command->pid, "comm", name, sizeof name - 1);
    g_strlcpy(command->program, g_strchomp(name), sizeof command->program);
    command->readings_left = MOST_READINGS;
    process_command_retry(command);
}

void process_command_inherit(ProcessCommand *child, const ProcessCommand *parent) {
    process_command_clear(child);
    *child = (ProcessCommand){
        .pid = child->pid, .line = parent->line ? g_ref_string_acquire(parent->line) : NULL, .is_inherited = true};
    memcpy(child->program, parent->program, sizeof child->program);
}

static bool only_prepares(const ProcessCommand *command) {
    return command->is_inherited && command->reported_ns + command->unreported_ns <= LONGEST_PREPARATION_NS;
}

bool process_command_wait_for_exec(ProcessCommand *command) {
    bool waits = only_prepares(command) && !command->has_waited;
    command->has_waited = true;
    return waits;
}

void process_command_exec(ProcessCommand *command, Batch *batch, const char *program, const char *line,
                          uint64_t at_ns) {
    if (command->read_at_ns > at_ns) /* so what was read may be the new program's */
        process_command_clear(command);
    bool is_known = *command->program || command->line;
    if (is_known && !only_prepares(command))
        process_command_report(command, batch, true);
    process_command_clear(command);
    *command = (ProcessCommand){.pid = command->pid,
                                .line = line ? g_ref_string_new(line) : NULL,
                                .readings_left = line ? 0 : MOST_READINGS,
                                .unreported_ns = command->unreported_ns};
    g_strlcpy(command->program, program, sizeof command->program);
    process_command_retry(command);
}

void process_command_report(ProcessCommand *command, Batch *batch, bool has_ended) {
    if (command->was_reported && !command->unreported_ns)
        return;
    BatchCommand news = {.pid = command->pid,
                         .line = command->line,
                         .running_ns = command->unreported_ns,
                         .is_new = !command->was_reported,
                         .has_ended = has_ended};
    memcpy(news.program, command->program, sizeof news.program);
    batch_add_command(batch, news);
    command->reported_ns += command->unreported_ns;
    command->unreported_ns = 0;
    command->was_reported = true;
}
