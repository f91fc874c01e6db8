/* profctl's verbs. argv[0] is the verb. Each returns its exit status; if it sets an error, that decides the status. */
#pragma once

#include "schema/common/error.h"

int verb_record(int argc, char **argv, GError **error);
int verb_watch(int argc, char **argv, GError **error);
int verb_unwatch(int argc, char **argv, GError **error);
int verb_push(int argc, char **argv, GError **error);
int verb_query(int argc, char **argv, GError **error);
int verb_explain(int argc, char **argv, GError **error);
int verb_show(int argc, char **argv, GError **error);
int verb_diff(int argc, char **argv, GError **error);
int verb_top(int argc, char **argv, GError **error);
int verb_sql(int argc, char **argv, GError **error);
int verb_merge(int argc, char **argv, GError **error);
int verb_pause(int argc, char **argv, GError **error);
int verb_resume(int argc, char **argv, GError **error);
int verb_annotate(int argc, char **argv, GError **error);
int verb_report(int argc, char **argv, GError **error);
int verb_export(int argc, char **argv, GError **error);
int verb_import(int argc, char **argv, GError **error);
int verb_events(int argc, char **argv, GError **error);
int verb_flags(int argc, char **argv, GError **error);
int verb_sync(int argc, char **argv, GError **error);
int verb_prune(int argc, char **argv, GError **error);
int verb_delete(int argc, char **argv, GError **error);
