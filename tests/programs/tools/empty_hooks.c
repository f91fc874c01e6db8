/* Both kinds of hooks, doing nothing. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void __cyg_profile_func_enter(void) {}
void __cyg_profile_func_exit(void) {}
void __fentry__(void) {}
void __return__(void) {}
// NOLINTEND(bugprone-reserved-identifier)
