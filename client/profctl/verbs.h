/* profctl's verbs. argv[0] is the verb. Each returns its exit status; if it sets an error, that decides the status. */
#pragma once

#include "schema/error.h"

int verb_record(int argc, char **argv, GError **error);
int verb_query(int argc, char **argv, GError **error);
int verb_events(int argc, char **argv, GError **error);
int verb_flags(int argc, char **argv, GError **error);
int verb_sync(int argc, char **argv, GError **error);
int verb_prune(int argc, char **argv, GError **error);
int verb_delete(int argc, char **argv, GError **error);
