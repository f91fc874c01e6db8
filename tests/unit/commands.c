#include "schema/model/commands.h"
#include "client/profctl/output/command_text.h"
#include "daemon/sampling/process_command.h"

#include <criterion/criterion.h>

enum { MS = 1000000 };

Test(commands, time_before_an_exec_stays_with_the_old_command_unless_it_only_prepared_the_new_one) {
    g_autoptr(Batch) batch = batch_new();
    ProcessCommand parent = {.pid = 7}, child = {.pid = 8};
    process_command_exec(&parent, batch, "sh", "sh build", 1);
    process_command_inherit(&child, &parent);
    parent.unreported_ns = child.unreported_ns = MS;
    process_command_exec(&child, batch, "cc", "cc a.c", 2);
    process_command_exec(&parent, batch, "ld", "ld a.o", 3);
    process_command_report(&child, batch, true);
    const BatchCommand *told = (const BatchCommand *)batch->commands->data;
    cr_assert_eq(batch->commands->len, 2);
    cr_assert_str_eq(told[0].line, "sh build");
    cr_assert_str_eq(told[1].line, "cc a.c");
    cr_assert(told[0].running_ns == MS && told[1].running_ns == MS && parent.unreported_ns == 0);
    process_command_clear(&parent);
    process_command_clear(&child);
}

Test(commands, a_process_that_both_hooks_and_samples_tell_of_has_one_row) {
    g_autoptr(Run) run = run_new(&(WireUuid){0}, 0);
    commands_add(run, (CommandNews){.pid = 7, .program = "app", .cpu_ns = 5, .is_new = true});
    commands_note(run, 7, "./app -v");
    commands_add(run, (CommandNews){.pid = 7, .program = "app", .cpu_ns = 6});
    const RunCommand *command = commands_latest(run, 7);
    cr_assert_eq(run->commands->all->len, 1);
    cr_assert_str_eq(command->line, "./app -v");
    cr_assert(command->row.unstored.calls == 1 && command->row.unstored.total_ns == 11);
}

Test(commands, very_many_brief_processes_share_a_row_and_leave_room_for_longer_ones) {
    g_autoptr(Run) run = run_new(&(WireUuid){0}, 0);
    run->is_watched = true;
    for (uint32_t pid = 1; pid <= 5000; pid++)
        commands_add(run, (CommandNews){pid, "grep", "grep x", MS, true, true});
    commands_add(run, (CommandNews){9000, "cc1", "cc1 a.c", 900L * MS, true, true});
    int64_t processes = 0, cpu_ns = 0;
    for (guint i = 0; i < run->commands->all->len; i++) {
        processes += ((const RunRow *)run->commands->all->pdata[i])->unstored.calls;
        cpu_ns += ((const RunRow *)run->commands->all->pdata[i])->unstored.total_ns;
    }
    cr_assert(processes == 5001 && cpu_ns == 5900L * MS);
    cr_assert_null(commands_latest(run, 5000));
    cr_assert_str_eq(commands_latest(run, 9000)->line, "cc1 a.c");
}

Test(commands, a_long_command_keeps_its_program_and_input_file) {
    g_autofree char *compiler = command_text_shorten(
        "/usr/lib/gcc/12/cc1 -quiet -I include -MF parse.d -D NDEBUG src/parse.c -dumpbase parse.c -o /tmp/cc.s", 40);
    cr_assert_str_eq(compiler, "cc1 -quiet -I ... src/parse.c ...");
    g_autofree char *word = command_text_shorten("ééééééééé", 8);
    cr_assert_str_eq(word, "éé...");
}
