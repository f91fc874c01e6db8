/* The lists of runs and of services. */
#include "client/profctl/verbs/top/cells.h"
#include "client/profctl/verbs/top/screens.h"
#include "schema/common/units.h"

void draw_nothing_running(const State *state, Area area) {
    put_paragraph(&area, A_BOLD, "Nothing is running.");
    area.top++;
    put_paragraph(&area, A_NORMAL,
                  "A program appears here when it starts under 'profctl record -- COMMAND',"
                  " or after 'profd start' if it was built with 'profctl flags'.");
    area.top++;
    if (state->live->runs->len) {
        const RunSummary *latest = &g_array_index(state->live->runs, RunSummary, 0);
        g_autofree char *command = format_command(latest);
        g_autofree char *offer = g_strdup_printf("Enter shows the latest, run %ld: %s", latest->id, command);
        put_paragraph(&area, A_NORMAL, offer);
        area.top++;
    }
    g_autofree char *source = g_strconcat("Reading ", state->live->path, NULL);
    put_paragraph(&area, A_NORMAL, source);
}

void draw_runs(State *state, Area area) {
    const GArray *runs = state->live->runs;
    if (height_of(&area) >= 2)
        put_line(area.top++, ACCENT | A_REVERSE, " %5s  %-10s %9s %9s %8s  %s", "Run", "State", "Time", "Peak RSS",
                 "PID", "Command");
    if (!runs->len)
        put_paragraph(&area, A_NORMAL, "No runs yet.");
    state_scroll(state, &state->run_cursor, (int)runs->len, height_of(&area));
    for (int i = state->run_cursor.first_shown; i < (int)runs->len && height_of(&area) > 0; i++) {
        const RunSummary *run = &g_array_index(runs, RunSummary, i);
        g_autofree char *status = format_status(run);
        g_autofree char *age = format_age(run->duration_ns);
        g_autofree char *pid = run->pid ? g_strdup_printf("%ld", run->pid) : g_strdup("-");
        g_autofree char *command = format_command(run);
        g_autofree char *bytes = run->peak_rss_bytes ? format_bytes(run->peak_rss_bytes) : g_strdup("-");
        g_autofree char *peak = g_strconcat(run->peak_rss_bytes && run->is_peak_least ? ">=" : "", bytes, NULL);
        bool is_selected = i == state->run_cursor.selected;
        put_line(area.top++, is_selected ? A_REVERSE : A_NORMAL, "%c%5ld  %-10s %9s %9s %8s  %s",
                 is_selected ? '>' : ' ', run->id, status, age, peak, pid, command);
    }
}

static char *format_cores(double cores, int decimals) {
    return isnan(cores) ? g_strdup("-") : g_strdup_printf("%.*f%%", decimals, 100 * cores);
}

void draw_services(State *state, Area area) {
    const GArray *services = state->live->services;
    if (height_of(&area) >= 2)
        put_line(area.top++, ACCENT | A_REVERSE, " %9s %7s %10s %12s  %s", "RSS", "CPU", "Processes", "profd's CPU",
                 "Watched service");
    if (!services->len)
        put_paragraph(&area, A_NORMAL, "Nothing is watched. Begin with 'profctl watch NAME'.");
    state_scroll(state, &state->service_cursor, (int)services->len, height_of(&area));
    for (int i = state->service_cursor.first_shown; i < (int)services->len && height_of(&area) > 0; i++) {
        const Service *service = &g_array_index(services, Service, i);
        g_autofree char *cpu = format_cores(service->cpu_cores, 1), *cost = format_cores(service->daemon_cpu_cores, 2);
        g_autofree char *processes = format_count(service->processes, false, false);
        const RunSummary *run = live_runs_find(state->live->runs, service->run_id);
        g_autofree char *rss = run && run->rss_bytes ? format_bytes(run->rss_bytes) : g_strdup("-");
        bool is_selected = i == state->service_cursor.selected;
        put_line(area.top++, is_selected ? A_REVERSE : A_NORMAL, "%c%9s %7s %10s %12s  %s  (%s%s)",
                 is_selected ? '>' : ' ', rss, cpu, processes, cost, service->name, service->remark,
                 service->run_id ? "" : "; nothing is stored yet");
    }
}
