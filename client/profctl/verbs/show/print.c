#include "client/profctl/verbs/show/print.h"

#include <stdio.h>

static void print_row(const StoryRow *row) {
    g_autofree char *safe = text_for_terminal(row->text);
    printf("%8s  %8s  %9s  %*s%s\n", row->total, row->self, row->calls, 2 * row->depth, "", safe);
}

void call_story_print(const CallStory *story) {
    for (guint i = 0; i < story->fields->len; i++) {
        const StoryField *field = &g_array_index(story->fields, StoryField, i);
        g_autofree char *safe = text_for_terminal(field->text);
        printf("%-9s %s\n", field->label, safe);
    }
    putchar('\n');
    print_row(&(StoryRow){"Total", "Self", "Calls", "Function", 0});
    for (guint i = 0; i < story->rows->len; i++)
        print_row(&g_array_index(story->rows, StoryRow, i));
    fflush(stdout);
    for (size_t i = 0; i < G_N_ELEMENTS(story->remarks); i++)
        if (story->remarks[i])
            remark("%s", story->remarks[i]);
}
