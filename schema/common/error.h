/* The errors of profd and profctl. A message names the cause and the fix; the code chooses the exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PROFD_ERROR g_quark_from_static_string("profd")

typedef enum { PROFD_ERROR_FAILED, PROFD_ERROR_USAGE, PROFD_ERROR_NO_DAEMON, PROFD_ERROR_ALREADY_RUNNING } ProfdError;

/* Both set the error and are false, so that a function can return them. */
#define fail(error, ...) (g_set_error(error, PROFD_ERROR, PROFD_ERROR_FAILED, __VA_ARGS__), false)
#define fail_usage(error, ...) (g_set_error(error, PROFD_ERROR, PROFD_ERROR_USAGE, __VA_ARGS__), false)

/* Prints the error and returns the exit status for it: 2 for wrong usage, else 1. */
int error_report(const GError *error);

/* A line on standard error. */
G_GNUC_PRINTF(1, 2) void remark(const char *format, ...);

/* A copy that is valid UTF-8 and has no control characters, which become \xNN. */
char *text_for_terminal(const char *text);
