/* The first two views of a run: what matters most, and its flame graph. */
/* global data, functionsById, make, card, facts, remark, choice, words, functionLink, functionTable, plotActivity */
/* global Flame, MEASURES, WAIT_NAMES, newTree, addStacks, invertStacks, loadCard */
/* global shown, metricChoice, metricNote, metricTable, peakRssText */
/* exported overviewView, flameView, caveatList */
"use strict";

function caveatList(caveats) {
    return make("ul.caveats", null, caveats.map(text => make("li", null, text[0].toUpperCase() + text.slice(1))));
}

function originOf(run) {
    if (run.id < 0)
        return run.label.replace(/^(the sum|runs?) /, start => start[0].toUpperCase() + start.slice(1));
    const name = `Run ${run.id}${run.label ? ` (${run.label})` : ""}`;
    return run.imported_from ? `${name}, imported from a file of ${run.started_at}`
        : `${name} on ${run.host}, started ${run.started_at}`;
}

function runCard(run) {
    const overhead = run.overhead_ns && `${words.duration(run.overhead_ns, true)}, ` +
        words.share(run.overhead_ns, run.overhead_ns + run.self_ns);
    return card(null, facts([
        ["Duration", run.duration_ns && words.duration(run.duration_ns)],
        ["On the cores", run.on_cpu_ns && words.duration(run.on_cpu_ns)],
        ...data.waits.map(kind => [WAIT_NAMES[kind], run[`${kind}_ns`] && words.duration(run[`${kind}_ns`], true)]),
        ["Calls", words.count(run.calls)],
        ["Samples", run.samples && words.count(run.samples)],
        ["Threads", run.threads && words.count(run.threads)],
        ["Peak RSS", peakRssText(run)],
        ["Time in the hooks", overhead],
        ["Exit status", run.ended_at ? words.count(run.exit_status) : "still running"],
    ]), remark(originOf(run)));
}

function findingBlock(finding) {
    const example = data.calls.some(call => call.id === finding.example_id);
    return make(`div.finding.${finding.state || ""}`, null,
        make("h3", null, finding.headline),
        (finding.details || "").split("\n").filter(line => line && !(example && line.startsWith("Example")))
            .map(line => make("p", null, line)),
        example && make("a", {href: `#timeline/${finding.example_id}`}, "See an example call"),
        functionsById.has(finding.function_id) && functionLink(functionsById.get(finding.function_id)));
}

function overviewView() {
    const run = data.run[0], key = run.is_timed ? "self_ns" : "calls";
    const caveats = [...data.caveats];
    if (run.estimated_functions && run.is_timed)
        caveats.push(`the times of ${words.count(run.estimated_functions)} of ${words.count(run.functions)} ` +
            "functions are estimates");
    const hasActivity = data.activity.some(row => row.end_ns > row.start_ns);
    return [
        runCard(run),
        data.timeline && loadCard(data.timeline),
        data.findings.length > 0 && card("Findings", data.findings.map(findingBlock)),
        make("div.columns", null,
            card("Top functions", (shown.metric ? metricTable(shown.metric, true) : functionTable(data.functions, true))
                .element, metricNote()),
            card("Estimated, dropped or left out", caveats.length ? caveatList(caveats) : remark("Nothing."))),
        hasActivity && card("Activity over time", plotActivity(data.activity, key),
            remark(`${run.is_timed ? "Self time" : "Calls"} by function, in the intervals that were stored.` +
                (data.is_window ? " Times count from the window's start." : ""))),
    ];
}

function hueOf(node) {
    const entry = node.data.entry;
    if (!entry)
        return ["plain", ""];
    const spread = [...entry.name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 997, 0) % 32;
    const base = {"[kernel]": 170, "[region]": 245}[entry.module] || (entry.module === data.run[0].module ? 14 : 195);
    return ["", `--hue: ${base + spread}`];
}

function flameView() {
    const run = data.run[0];
    const measures = run.is_timed ? {wall: "Wall time"} : run.calls ? {calls: "Calls"} : {};
    if (data.waits.length)
        Object.assign(measures, {cpu: "CPU time"}, ...data.waits.map(kind => ({[kind]: WAIT_NAMES[kind]})));
    let measure = Object.keys(measures)[0], direction = "down";
    const flame = new Flame(hueOf, (node, root) => {
        const isEstimated = node.data.isEstimated || measure !== "wall" || run.calls === null;
        const amount = value => {
            if (shown.metric)
                return words.amount(value, shown.metric.unit, node.descendants().some(one => one.data.isEstimated));
            return measure === "calls" ? words.count(value) : words.duration(value, isEstimated);
        };
        return [`${amount(node.value)} (${words.share(node.value, root.value)})`,
            direction === "down" && node.parent && `${amount(node.data.own)} its own`,
            node.data.calls && measure !== "calls" && `${words.count(node.data.calls)} calls`,
            node.data.entry && node.data.entry.module].filter(Boolean).join(" · ");
    });
    const describe = row => {
        const entry = functionsById.get(row.function_id);
        return [row.function_id, entry ? entry.name : "[truncated]", entry];
    };
    const notes = make("div");
    const show = () => {
        const {stacks, pruning} = shown.metric || data, weigh = shown.metric ? row => row.self : MEASURES[measure];
        const tree = addStacks(newTree("all"), stacks, describe, (node, row) =>
            Object.assign(node, {own: weigh(row), calls: row.calls, isEstimated: row.estimated}));
        notes.replaceChildren(metricNote(), pruning ? make("p.warning", null, pruning) : "");
        flame.show(direction === "down" ? tree : invertStacks(tree));
    };
    if (!data.stacks.length && !data.metrics.length)
        return [card("Flame graph", remark("This run has no stacks."))];
    show();
    const toolbar = make("div.toolbar", null,
        metricChoice(measures, key => show(measure = key)),
        choice("Direction", {down: "Callers first", up: "Inverted"}, direction, key => show(direction = key)),
        flame.tools);
    return [card(null, toolbar, flame.element,
        remark("Click a frame to zoom. Warm frames are the program's, and cool ones are in libraries and the kernel. " +
            "Time in the hooks is left out."), notes)];
}
