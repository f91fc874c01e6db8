#include "schema/model/stacks.h"
#include "tests/support/sandbox.h"

#include <string.h>

enum { DEEPEST = 64 };

/* Here a stack is a word, with a letter for each function. */
static RunFunction *function_of(Run *run, char letter) {
    return run_function(run, run_module(run, "", NULL), (uint64_t)letter, (char[]){letter, 0}, (SourceLine){0});
}

static RunStack *cut(Run *run, const char *word) {
    RunFunction *chain[DEEPEST];
    for (size_t i = 0; word[i]; i++)
        chain[i] = function_of(run, word[i]);
    return run_stack_of_chain(run, NULL, chain, strlen(word));
}

static char *word_of(const RunStack *stack) {
    GString *word = g_string_new(NULL);
    for (; stack; stack = stack->parent)
        g_string_prepend(word, stack->function->name);
    return g_string_free(word, FALSE);
}

Test(stacks, repeats_are_cut_unless_a_function_is_new_between_them) {
    static const char *const cases[][2] = {{"mababac", "mabac"}, {"mcscw", "mcscw"}, {"maaab", "mab"},
                                           {"mabab", "mab"},     {"maba", "maba"},   {"mabcabcab", "mabcab"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_new(&(WireUuid){0}, 0);
        g_autofree char *word = word_of(cut(run, cases[i][0]));
        assert_text(word, cases[i][1]);
        assert_number(g_hash_table_size(run->stacks), (int64_t)strlen(word));
    }
}

/* Whether `kept` is what is left of `word` after cuts, each from one place of a function to a later one. */
static bool is_cut_of(const char *kept, const char *word) {
    bool reaches[DEEPEST + 1] = {true}; /* by place in `word`: the next letter of `kept` may stand there */
    for (; *kept; kept++) {
        bool next[DEEPEST + 1] = {false}, has_begun = false;
        for (size_t i = 0; word[i]; i++) {
            has_begun |= reaches[i] && word[i] == *kept;
            next[i + 1] = has_begun && word[i] == *kept;
        }
        memcpy(reaches, next, sizeof next);
    }
    return reaches[strlen(word)];
}

Test(stacks, a_random_stack_keeps_every_function_and_gains_no_edge) {
    g_autoptr(Run) run = run_new(&(WireUuid){0}, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 3000; trial++) {
        char word[DEEPEST] = {0};
        int letters = g_rand_int_range(random, 1, 8);
        for (int i = g_rand_int_range(random, 1, DEEPEST); i-- > 0;)
            word[i] = (char)('a' + g_rand_int_range(random, 0, letters));
        RunStack *at_once = cut(run, word), *by_steps = NULL;
        for (const char *letter = word; *letter; letter++)
            by_steps = run_stack(run, by_steps, function_of(run, *letter));
        g_autofree char *kept = word_of(at_once);
        cr_assert(at_once == by_steps && is_cut_of(kept, word) && !word[strspn(word, kept)], "%s from %s", kept, word);
    }
}

Test(stacks, waiting_counts_once_for_a_function_that_stands_twice) {
    g_autoptr(Run) run = run_new(&(WireUuid){0}, 0);
    run_mark_waiting(run, NULL, cut(run, "maba"), 100, 20, true);
    Totals totals = function_of(run, 'a')->row.unstored;
    assert_number(totals.wait_total_ns, 120);
    assert_number(totals.wait_self_ns, 120);
    assert_number(totals.preempted_total_ns, 20);
}
