/* The page of one function: its figures, callers and callees, latency, slow calls and source. */
/* global data, functionsById, address, make, card, facts, remark, choice, words, functionLink, plotLatency */
/* global Table, durationColumn, countColumn, amountColumn, callTable, measures, chosenMeasure */
/* global SCOPES, SCOPES_NOTE, sourceCard */
/* exported functionView */
"use strict";

/* A row for each measure, so that no figure for the function's own code stands alone beside one with its callees. */
function figuresTable(entry) {
    const rows = measures.map(measure => ({measure, row: measure.functions.find(one => one.id === entry.id)}))
        .filter(({measure, row}) => row && measure.key !== "calls" &&
            (measure.value(row, "total") || measure.value(row, "self")));
    const columns = scope => {
        const value = ({measure, row}) => measure.value(row, scope);
        return [{heading: SCOPES[scope], value,
            show: one => one.measure.format(value(one), one.measure.isEstimated(one.row, scope))},
        {heading: "Share", value, show: one => words.share(value(one), one.measure.whole)}];
    };
    const table = new Table([{heading: "Measure", value: one => one.measure.label}, ...columns("total"),
        ...columns("self")], rows, {isFixed: true});
    return rows.length > 0 && make("div.figures", null, table.element,
        remark(`${SCOPES_NOTE} Shares are of the whole run.`));
}

function edgeCard(heading, measure, edges, otherEnd) {
    const other = edge => functionsById.get(edge[otherEnd]);
    const unnamed = edge => (edge[otherEnd] ? "a function that is not in this report" : "no known caller");
    const columns = [
        {heading: "Function", isText: true, value: edge => (other(edge) ? other(edge).name : ""),
            show: edge => [functionLink(other(edge), unnamed(edge)),
                edge.file && [" ", make("span.aside", null, `called at ${words.place(edge.file, edge.line)}`)]]},
        ...measure.isMetric ? [amountColumn(measure.label, measure.unit, "total", true)]
            : [durationColumn("Wall time", "total_ns", "estimated", true), countColumn("Calls", "calls")],
    ];
    return card(heading, edges.length ? new Table(columns, edges,
        {name: `${heading.toLowerCase()}_`, pageRows: 12, isStart: heading === "Callers"}).element : remark("None."));
}

/* Callers and lines are known in only one kind of time, so this page has one button for all the kinds. */
function relativesChoice(measure) {
    const time = measure.isMetric ? measures.find(one => !one.isMetric) : measure;
    const options = measures.filter(one => one.isMetric || one === time).map(one =>
        [one.key, one.isTime ? "Time" : one.label]);
    return options.length > 1 && make("div.toolbar.alone", null, make("span.faint", null, "Callers and lines by"),
        choice("measure", Object.fromEntries(options), measure.key));
}

function functionView(id) {
    const entry = functionsById.get(Number(id)), measure = chosenMeasure();
    if (!entry)
        return [card("Function", remark("That function is not in this report."))];
    const time = key => words.duration(entry[key], entry.estimated);
    const isPartial = Boolean(entry.estimated) && typeof entry.timed_calls === "number";
    const buckets = data.buckets.filter(bucket => bucket.function_id === entry.id && !(isPartial && bucket.estimated));
    const calls = data.calls.filter(call => call.function_id === entry.id);
    const place = [entry.module, entry.file && words.place(entry.file, entry.line)].filter(Boolean);
    return [
        card(make("code", null, entry.name),
            make("p.faint", null, place.map(text => `${text} · `),
                make("a", {href: address.of("flame", {q: entry.name})}, "Find it in the flame graph")),
            make("div.columns", null, figuresTable(entry), facts([
                ["Calls", words.count(entry.calls)],
                ["Calls that were timed", isPartial && words.share(entry.timed_calls, entry.calls)],
                ["Median call", time("p50_ns")],
                ...["p90", "p99", "p99.9"].map(name => [name, time(`${name.replace(".", "")}_ns`)]),
                ["Longest call", time("max_ns")],
            ]))),
        relativesChoice(measure),
        make("div.columns", null,
            edgeCard("Callers", measure, measure.edges.filter(edge => edge.callee_id === entry.id), "caller_id"),
            edgeCard("Callees", measure, measure.edges.filter(edge => edge.caller_id === entry.id), "callee_id")),
        buckets.length > 0 && card("How long its calls took", plotLatency(buckets),
            remark("Both scales are logarithmic. Percentiles are within 3.2%, plus the clock's jitter of some 20 ns." +
                (isPartial ? ` They rest on the ${words.counted(entry.timed_calls, "call")} that were timed.` : ""))),
        calls.length > 0 && card("Slow calls", callTable(calls).element),
        sourceCard(entry, measure),
    ];
}
