/* The calls that `tapenade -profile` generates. Fortran passes lines by reference, and ends its texts with a NUL. */
#include "client/shim/adjoint/events.h"

static void take_step(Hook hook, CheckpointStep step, const char *callee, const char *file, uint32_t line) {
    AdjointEvent event;
    Checkpointing *state = events_begin(&event, &hook);
    if (!state)
        return;
    if (step == CHECKPOINT_WRITE)
        events_begin_checkpoint(&event, callee, file, line);
    else
        checkpointing_step(state, step, sites_callee_name(callee), event.now);
    events_end(&event);
}

#define STEP(c_name, fortran_name, step)                                                  \
    PUBLIC void c_name(const char *callee, const char *file, unsigned line);              \
    PUBLIC void fortran_name(const char *callee, const char *file, const unsigned *line); \
    void c_name(const char *callee, const char *file, unsigned line) {                    \
        take_step(HOOK_HERE, step, callee, file, line);                                   \
    }                                                                                     \
    void fortran_name(const char *callee, const char *file, const unsigned *line) {       \
        take_step(HOOK_HERE, step, callee, file, *line);                                  \
    }

STEP(adProfileAdj_SNPWrite, adprofileadj_snpwrite_, CHECKPOINT_WRITE)
STEP(adProfileAdj_beginAdvance, adprofileadj_beginadvance_, CHECKPOINT_ADVANCE)
STEP(adProfileAdj_endAdvance, adprofileadj_endadvance_, CHECKPOINT_WAIT)
STEP(adProfileAdj_SNPRead, adprofileadj_snpread_, CHECKPOINT_READ)
STEP(adProfileAdj_beginReverse, adprofileadj_beginreverse_, CHECKPOINT_REVERSE)
STEP(adProfileAdj_endReverse, adprofileadj_endreverse_, CHECKPOINT_END)

typedef enum { TURN, START_REPEAT, RESET_REPEAT, END_REPEAT } Notice;

static void take_notice(Hook hook, Notice notice) {
    AdjointEvent event;
    Checkpointing *state = events_begin(&event, &hook);
    if (!state)
        return;
    if (notice == TURN)
        checkpointing_turn(state, true, event.now);
    else if (notice == START_REPEAT)
        checkpointing_start_repeat(state);
    else if (notice == RESET_REPEAT)
        checkpointing_reset_repeat(state);
    else
        checkpointing_end_repeat(state);
    events_end(&event);
}

/* Any arguments are left unread. */
#define WITHOUT_ARGUMENTS(c_name, fortran_name, action) \
    PUBLIC void c_name(void);                           \
    PUBLIC void fortran_name(void);                     \
    void c_name(void) { action; }                       \
    void fortran_name(void) { action; }

WITHOUT_ARGUMENTS(adProfileAdj_turn, adprofileadj_turn_, take_notice(HOOK_HERE, TURN))
WITHOUT_ARGUMENTS(adProfileAdj_startRepeat, adprofileadj_startrepeat_, take_notice(HOOK_HERE, START_REPEAT))
WITHOUT_ARGUMENTS(adProfileAdj_resetRepeat, adprofileadj_resetrepeat_, take_notice(HOOK_HERE, RESET_REPEAT))
WITHOUT_ARGUMENTS(adProfileAdj_endRepeat, adprofileadj_endrepeat_, take_notice(HOOK_HERE, END_REPEAT))

/* The figures are profd's already. */
WITHOUT_ARGUMENTS(adProfileAdj_showProfiles, adprofileadj_showprofiles_, )
WITHOUT_ARGUMENTS(adProfileAdj_showProfilesFile, adprofileadj_showprofilesfile_, )
