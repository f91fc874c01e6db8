#include "client/profctl/output/export/chrome.h"

enum { NAME, PID, TID, CATEGORY, START_NS, DURATION_NS, DETAILS };

static const char *json_at(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "null";
}

static FILE *next_event(Chrome *chrome) {
    fputs(chrome->has_events ? ",\n" : "\n", chrome->output);
    chrome->has_events = true;
    return chrome->output;
}

Chrome chrome_begin(FILE *output) {
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", output);
    return (Chrome){output, false};
}

void chrome_add_name(Chrome *chrome, sqlite3_stmt *row) {
    bool is_thread = sqlite3_column_type(row, TID) != SQLITE_NULL;
    fprintf(next_event(chrome), "{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%s,", is_thread ? "thread" : "process",
            json_at(row, PID));
    if (is_thread)
        fprintf(chrome->output, "\"tid\":%s,", json_at(row, TID));
    fprintf(chrome->output, "\"args\":{\"name\":%s}}", json_at(row, NAME));
}

void chrome_add_span(Chrome *chrome, sqlite3_stmt *row) {
    fprintf(next_event(chrome),
            "{\"name\":%s,\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%s,\"tid\":%s,\"ts\":%.3f,\"dur\":%.3f,\"args\":%s}",
            json_at(row, NAME), sqlite3_column_text(row, CATEGORY), json_at(row, PID), json_at(row, TID),
            sqlite3_column_double(row, START_NS) / 1e3, sqlite3_column_double(row, DURATION_NS) / 1e3,
            json_at(row, DETAILS));
}

void chrome_end(Chrome *chrome) { fputs("\n]}\n", chrome->output); }
