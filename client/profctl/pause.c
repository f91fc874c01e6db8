#include "client/profctl/verbs.h"

int verb_pause(int argc, char **argv, GError **error) {
    (void)argc;
    return fail(error, "'%s' is not built yet", argv[0]);
}

int verb_resume(int argc, char **argv, GError **error) {
    (void)argc;
    return fail(error, "'%s' is not built yet", argv[0]);
}
