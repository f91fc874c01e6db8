/* The first view of a run: what matters most. */
/* global data, functionsById, address, make, card, facts, remark, legend, sentence, words, functionLink */
/* global functionTable, moduleTable, plotActivity, loadCard, peakRssText, timeOf, chosenMeasure, measureNote */
/* exported overviewView, caveatList */
"use strict";

const BRIEF_ROWS = 8, FEWEST_PLOTTED_INTERVALS = 3;

function caveatList(caveats) {
    return make("ul.caveats", null, caveats.map(text => make("li", null, sentence(text))));
}

function originOf(run) {
    if (run.id < 0)
        return run.label.replace(/^(the sum|runs?) /, start => start[0].toUpperCase() + start.slice(1));
    const name = `Run ${run.id}${run.label ? ` (${run.label})` : ""}`;
    const time = `${run.started_at.slice(0, 19).replace("T", " ")} UTC`;
    return run.imported_from ? `${name}, imported from a file of ${time}` : `${name} on ${run.host}, started ${time}`;
}

/* All the time of all threads, by what they did. */
function timeSplit(run) {
    if (!data.times.includes("cpu"))
        return null;
    const time = kind => timeOf(kind, run, "total"), idle = run.idle_total_ns || 0, isSplit = time("blocked") !== null;
    const parts = [["running", "running", time("cpu")], ["preempted", "waiting for a core", time("preempted")],
        ["sleeping", `${isSplit ? "blocked" : "waiting"}${idle ? " during work" : ""}`,
            time(isSplit ? "blocked" : "wait") - idle],
        ["idle", "idle, with no work to do", idle]].filter(([, , ns]) => ns > 0);
    return make("div.split", null,
        make("p.faint", null, `The time of all threads together, ${words.duration(time("wall"))}:`),
        make("div.parts", null, parts.map(([kind, , ns]) =>
            make(`div.${kind}`, {style: `width: ${100 * ns / time("wall")}%`}))),
        legend(Object.fromEntries(parts.map(([kind, text, ns]) =>
            [kind, `${words.duration(ns, true)} ${text} (${words.share(ns, time("wall"))})`]))),
        data.idle && remark(`Work time leaves out ${data.idle}. Wall time includes it.`));
}

function runCard(run) {
    return card(null, facts([
        ["Duration", run.duration_ns && words.duration(run.duration_ns)],
        ["CPU time", run.on_cpu_ns && words.duration(run.on_cpu_ns)],
        ...data.metrics.filter(metric => metric.name === data.chosen_metric && !data.times.length)
            .map(metric => ["In all", words.amount(metric.whole, metric.unit)]),
        ["Calls", words.count(run.calls)],
        ["Samples", run.samples && words.count(run.samples)],
        ["Threads", run.threads && words.count(run.threads)],
        ["Peak RSS", peakRssText(run)],
        ["Running time in probes", run.overhead_share >= 0.005 && `~${Math.round(100 * run.overhead_share)}%`],
        ["Exit status", run.ended_at ? words.count(run.exit_status) : "still running"],
    ]), timeSplit(run), remark(originOf(run)),
    Boolean(run.incomplete) && make("p.warning", null, "Part of this run is missing. The notes at the end say what."));
}

/* The terminal's command for the example becomes a link. */
function findingBlock(finding) {
    const command = `Example: 'profctl show ${finding.example_id}'`;
    const hasExample = data.calls.some(call => call.id === finding.example_id);
    const link = make("a", {href: address.of(`timeline/${finding.example_id}`)}, "See an example call");
    return make(`div.finding.${finding.state || ""}`, null,
        make("h3", null, finding.headline),
        (finding.details || "").split("\n").filter(Boolean).map(line =>
            make("p", null, hasExample && line.startsWith(command) ? [link, line.slice(command.length)] : line)),
        functionsById.has(finding.function_id) &&
            make("p", null, "More on ", functionLink(functionsById.get(finding.function_id))));
}

function topCards(measure) {
    const functions = functionTable(measure, BRIEF_ROWS), modules = moduleTable(measure, BRIEF_ROWS);
    const all = (text, values) => make("p", null, make("a", {href: address.of("functions", values)}, text));
    return make("div.columns", null,
        card(`Top functions by ${measure.noun}`, functions.rows.length ? functions.element : remark("None."),
            all("All functions"), measureNote()),
        modules.rows.length > 1 && card(`Top modules by ${measure.noun}`, modules.element,
            all("All modules", {by: "module"}), remark("A module is the executable, a library or the kernel.")));
}

function activityCard() {
    const kind = data.times.includes("cpu") ? "cpu" : data.times.length ? "wall" : "calls";
    return card({cpu: "CPU use over time", wall: "Activity over time", calls: "Calls over time"}[kind],
        plotActivity(data.activity, kind), remark("By the function whose own code ran." +
            (data.is_window ? " Times count from the window's start." : "")));
}

function overviewView() {
    const run = data.run[0], caveats = [...data.caveats];
    const intervals = new Set(data.activity.map(row => row.start_ns)).size;
    if (run.is_timed && run.functions && run.estimated_functions === run.functions)
        caveats.push("all times are estimates from samples");
    else if (run.is_timed && run.estimated_functions)
        caveats.push(`the times of ${words.count(run.estimated_functions)} of ${words.count(run.functions)} ` +
            "functions are estimates from samples");
    /* A flat block would say that nothing changed, when that is not known. */
    if (intervals && intervals < FEWEST_PLOTTED_INTERVALS)
        caveats.push(`there is no plot over time, since this run is stored in only ${words.counted(intervals,
            "interval")}. An interval is a second long at first, and older ones are merged`);
    return [
        runCard(run),
        data.timeline && loadCard(data.timeline),
        data.findings.length > 0 && card("Findings", data.findings.map(findingBlock)),
        topCards(chosenMeasure()),
        intervals >= FEWEST_PLOTTED_INTERVALS && activityCard(),
        card("Estimated, dropped or left out", caveats.length ? caveatList(caveats) : remark("Nothing.")),
    ];
}
