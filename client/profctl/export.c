#include "client/profctl/verbs.h"

int verb_export(int argc, char **argv, GError **error) {
    (void)argc;
    return fail(error, "'%s' is not built yet", argv[0]);
}
