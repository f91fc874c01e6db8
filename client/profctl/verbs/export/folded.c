/* Folded stacks, for flame graph tools: a line has the names with ; between them, a space and a number. */
#include "client/profctl/verbs/export/walk.h"

static void write_stack(const Export *export, const WalkedStack *stack, void *unused) {
    (void)unused;
    if (!walk_weight(export, stack))
        return;
    for (size_t i = 0; i < stack->depth; i++) {
        fputs(g_strdelimit(stack->steps[i].name, ";", ':'), export->output);
        fputc(i + 1 < stack->depth ? ';' : ' ', export->output);
    }
    fprintf(export->output, "%ld\n", walk_weight(export, stack));
}

bool export_folded(const Export *export, GError **error) {
    walk_stacks(export, write_stack, NULL);
    return database_check(export->database, error);
}
