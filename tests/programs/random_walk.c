/* Makes random calls, jumps, signals, coroutine switches and threads from the seed in its argument. It keeps its own
 * count of every function and edge, and prints those as a case's header lines. */
#include "cases/case.h"

#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { PLAIN, ROOMY, GROWING, HOST, GUEST, CATCHER, LEAF, HANDLER, THREAD, COROUTINE, FUNCTIONS, NOBODY = FUNCTIONS };
static const char *const names[] = {"plain",   "roomy", "growing", "host",   "guest",
                                    "catcher", "leaf",  "handler", "thread", "coroutine"};

enum { ROUNDS = 12000, DEEPEST = 12, STACK_BYTES = 1 << 20 };

typedef struct Landing {
    sigjmp_buf buffer;
    struct Landing *outer;
} Landing;

/* What a call is told by its caller. */
typedef struct {
    int caller, depth;
    Landing *landing;
    int is_on_main_stack;
} Place;

/* Only one thread runs at a time. */
static uint64_t state;
static long edges[FUNCTIONS + 1][FUNCTIONS];
static Place interrupted;
static ucontext_t resumer, suspended;
static int in_coroutine;

UNHOOKED unsigned draw(unsigned choices) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % choices;
}

UNHOOKED Place arrive(Place place, int function) {
    edges[place.caller][function]++;
    place.caller = function;
    place.depth++;
    return place;
}

typedef void Function(Place place);
UNHOOKED Function *choose_function(Place place);
UNHOOKED void without_hooks(Place place);

#define WALK(place)                               \
    for (unsigned left = draw(3); left; left--) { \
        if (draw(4))                              \
            choose_function(place)(place);        \
        else                                      \
            without_hooks(place);                 \
    }

OUTLINED void leaf(Place place) { arrive(place, LEAF); }

OUTLINED void plain(Place place) {
    place = arrive(place, PLAIN);
    WALK(place);
}

OUTLINED void roomy(Place place) {
    char room[6000];
    __asm__ volatile("" : : "r"(room));
    place = arrive(place, ROOMY);
    WALK(place);
}

OUTLINED void growing(Place place) {
    place = arrive(place, GROWING);
    WALK(place);
    __asm__ volatile("" : : "r"(alloca(1 + draw(5000))));
    choose_function(place)(place);
}

INLINED void guest(Place place) {
    place = arrive(place, GUEST);
    WALK(place);
}

OUTLINED void host(Place place) {
    place = arrive(place, HOST);
    guest(place);
    WALK(place);
}

OUTLINED void catcher(Place place) {
    const Place here = arrive(place, CATCHER);
    Landing landing = {.outer = here.landing};
    if (sigsetjmp(landing.buffer, 0) == 0) {
        Place guarded = here;
        guarded.landing = &landing;
        WALK(guarded);
    }
    WALK(here);
}

OUTLINED void handler(int number) {
    Place place = arrive(interrupted, number == SIGUSR1 ? HANDLER : NOBODY);
    place.is_on_main_stack = 0;
    WALK(place);
}

OUTLINED void *thread(void *unused) {
    Place place = arrive((Place){.caller = NOBODY, .depth = DEEPEST / 2}, THREAD);
    WALK(place);
    return unused;
}

OUTLINED void coroutine(void) {
    Place place = arrive(interrupted, COROUTINE);
    place = (Place){.caller = place.caller, .depth = DEEPEST / 2};
    for (;;) {
        WALK(place);
        swapcontext(&suspended, &resumer);
    }
}

UNHOOKED void jump(Place place) {
    Landing *landing = place.landing;
    while (landing->outer && draw(2))
        landing = landing->outer;
    siglongjmp(landing->buffer, 1);
}

UNHOOKED void interrupt(Place place) {
    interrupted = place;
    raise(SIGUSR1);
}

UNHOOKED void start_thread(void) {
    pthread_t started;
    if (pthread_create(&started, NULL, thread, NULL) != 0 || pthread_join(started, NULL) != 0)
        exit(1);
}

UNHOOKED void switch_stacks(Place place) {
    interrupted = place;
    in_coroutine = 1;
    swapcontext(&resumer, &suspended);
    in_coroutine = 0;
}

UNHOOKED Function *choose_function(Place place) {
    static Function *const functions[] = {plain, roomy, growing, host, catcher, leaf, leaf};
    return place.depth < DEEPEST ? functions[draw(sizeof functions / sizeof *functions)] : leaf;
}

UNHOOKED void without_hooks(Place place) {
    char room[1500];
    unsigned lot = draw(500);
    if (lot < 150 && place.landing)
        jump(place);
    else if (lot >= 150 && lot < 170 && !in_coroutine && place.depth < DEEPEST)
        interrupt(place);
    else if (lot >= 170 && lot < 210 && in_coroutine)
        swapcontext(&suspended, &resumer);
    else if (lot >= 170 && lot < 210 && place.is_on_main_stack)
        switch_stacks(place);
    else if (lot == 210 && place.is_on_main_stack)
        start_thread();
    else
        choose_function(place)(place);
    __asm__ volatile("" : : "r"(room));
}

UNHOOKED void print_model(void) {
    for (int callee = 0; callee < FUNCTIONS; callee++) {
        long calls = edges[NOBODY][callee];
        for (int caller = 0; caller < FUNCTIONS; caller++) {
            printf("// edge: %s %s %ld\n", names[caller], names[callee], edges[caller][callee]);
            calls += edges[caller][callee];
        }
        printf("// calls: %s %ld\n", names[callee], calls);
    }
}

__attribute__((no_instrument_function)) int main(int argc, char **argv) {
    static char coroutine_stack[STACK_BYTES];
    char signal_stack[STACK_BYTES];
    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    int flags = SA_NODEFER | (state % 2 ? SA_ONSTACK : 0);
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    getcontext(&suspended);
    suspended.uc_stack = (stack_t){.ss_sp = coroutine_stack, .ss_size = sizeof coroutine_stack};
    makecontext(&suspended, coroutine, 0);
    for (int round = 0; round < ROUNDS; round++)
        catcher((Place){.caller = NOBODY, .is_on_main_stack = 1});
    print_model();
}
