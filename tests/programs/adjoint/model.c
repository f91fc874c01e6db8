/* The adjoint of a small model, laid out as Tapenade would. Each routine applies sin() some times and then makes its
 * calls. `model OFF` does not checkpoint the calls whose line or callee is OFF. It prints its peak and the gradient.
 * ENDING=kill dies in the last backward sweep, and THREADS=1 does it all in two more threads. */
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void push_(const double *), pop_(double *), report_(const double *);

typedef struct Routine Routine;

typedef struct {
    const Routine *callee;
    int line;
} Call;

struct Routine {
    const char *name, *adjoint;
    int sines, snapshot_size, call_count;
    Call calls[4];
};

static const Routine flux = {"flux", "flux_b", 50, 4, 0, {{0}}};
static const Routine copy = {"copy", "copy_b", 2, 90, 0, {{0}}}; /* its snapshot is larger than its tape */
static const Routine step = {"step", "step_b", 10, 8, 2, {{&flux, 21}, {&flux, 22}}};
static const Routine fine = {"refine", "refine_b", 70, 3, 0, {{0}}};
static const Routine middle = {"refine", "refine_b", 20, 3, 2, {{&fine, 31}, {&fine, 31}}};
static const Routine coarse = {"refine", "refine_b", 20, 3, 2, {{&middle, 31}, {&flux, 32}}};
static const Routine model = {"model", "model_b", 5, 0, 4, {{&copy, 11}, {&step, 12}, {&step, 12}, {&coarse, 13}}};

#ifdef CLASSIC
void profilebegin_(const char *, int), profileend_(const char *, int), profileendfwd_(const char *, int);
void profilebeginsnapshot_(const char *, int), profileendsnapshot_(const char *, int);
void profileendorig_(const char *, int), printprofile_(void);
#define CLASSIC_EVENT(event, name) profile##event##_(name, (int)strlen(name))
#define EVENT(event, call)
#define TURN(routine) CLASSIC_EVENT(endfwd, (routine)->adjoint)
#define SHOW printprofile_
#else
typedef void Step(const char *, const char *, unsigned);
Step adProfileAdj_SNPWrite, adProfileAdj_beginAdvance, adProfileAdj_endAdvance, adProfileAdj_SNPRead,
    adProfileAdj_beginReverse, adProfileAdj_endReverse;
void adProfileAdj_turn(const char *, const char *), adProfileAdj_showProfiles(void);
#define CLASSIC_EVENT(event, name)
#define EVENT(event, call) adProfileAdj_##event((call).callee->name, "model.c", (call).line)
#define TURN(routine) adProfileAdj_turn((routine)->name, "model.c")
#define SHOW adProfileAdj_showProfiles
#endif

static const char *off = "";

static bool is_checkpointed(Call call) { return call.line != atoi(off) && strcmp(call.callee->name, off) != 0; }

static void run_plainly(const Routine *routine, double *x) {
    CLASSIC_EVENT(begin, routine->name);
    for (int i = 0; i < routine->sines; i++)
        *x = sin(*x);
    for (int i = 0; i < routine->call_count; i++)
        run_plainly(routine->calls[i].callee, x);
    CLASSIC_EVENT(end, routine->name);
}

static void sweep_forward(const Routine *routine, double *x) {
    for (int i = 0; i < routine->sines; i++) {
        push_(x);
        *x = sin(*x);
    }
    for (int i = 0; i < routine->call_count; i++) {
        Call call = routine->calls[i];
        if (!is_checkpointed(call)) {
            sweep_forward(call.callee, x);
            continue;
        }
        EVENT(SNPWrite, call);
        CLASSIC_EVENT(beginsnapshot, call.callee->name);
        for (int j = 0; j < call.callee->snapshot_size; j++)
            push_(x);
        EVENT(beginAdvance, call);
        CLASSIC_EVENT(endsnapshot, call.callee->name);
        run_plainly(call.callee, x);
        EVENT(endAdvance, call);
        CLASSIC_EVENT(endorig, call.callee->name);
    }
}

static void run_adjoint(const Routine *routine, double *x, double *gradient);

static void sweep_backward(const Routine *routine, double *x, double *gradient) {
    for (int i = routine->call_count - 1; i >= 0; i--) {
        Call call = routine->calls[i];
        if (!is_checkpointed(call)) {
            sweep_backward(call.callee, x, gradient);
            continue;
        }
        if (call.callee == &copy && getenv("ENDING"))
            raise(SIGKILL);
        EVENT(SNPRead, call);
        for (int j = 0; j < call.callee->snapshot_size; j++)
            pop_(x);
        EVENT(beginReverse, call);
        run_adjoint(call.callee, x, gradient);
        EVENT(endReverse, call);
    }
    for (int i = 0; i < routine->sines; i++) {
        pop_(x);
        *gradient *= cos(*x);
    }
}

static void run_adjoint(const Routine *routine, double *x, double *gradient) {
    CLASSIC_EVENT(begin, routine->adjoint);
    sweep_forward(routine, x);
    TURN(routine);
    sweep_backward(routine, x, gradient);
    CLASSIC_EVENT(end, routine->adjoint);
}

static void *differentiate(void *unused) {
    double x = 1, gradient = 1;
    run_adjoint(&model, &x, &gradient);
    report_(&gradient);
    return unused;
}

int main(int argc, char **argv) {
    off = argc > 1 ? argv[1] : off;
    pthread_t threads[2];
    int count = getenv("THREADS") ? 2 : 0;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, differentiate, NULL);
    differentiate(NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    SHOW();
}
