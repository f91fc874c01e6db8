/* Cells: figures as top shows them. An unknown one is -, and an estimate has ~ before it. The caller frees the texts.
 */
#pragma once

#include "client/profctl/analysis/live/live.h"

char *format_time(double ns, bool is_estimated);
char *format_count(double count, bool is_rate, bool is_estimated);
char *format_share(double part, double whole, bool is_estimated);
/* `sign` goes before an amount that is more than 0. */
char *format_amount(const ChosenMetric *metric, double amount, bool is_rate, bool is_estimated, const char *sign);
char *format_age(int64_t ns);
char *format_status(const RunSummary *run);
char *format_command(const RunSummary *run);
