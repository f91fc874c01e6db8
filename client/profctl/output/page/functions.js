/* The table of functions, and the page of one. */
/* global data, functionsById, make, card, facts, remark, searchBox, words, functionLink, plotLatency */
/* global Table, durationColumn, countColumn, callTable, WAIT_NAMES */
/* global shown, metricLabel, metricChoice, metricNote, metricTable, amountColumn */
/* exported functionTable, functionsView, functionView */
"use strict";

function functionTable(rows, isBrief) {
    const columns = [
        durationColumn("Self", "self_ns", "self_estimated", true),
        durationColumn("Total", "total_ns", "estimated"),
        ...(isBrief ? [] : data.waits).map(kind => durationColumn(WAIT_NAMES[kind], `${kind}_ns`, true)),
        countColumn("Calls", "calls"),
        !isBrief && durationColumn("p50", "p50_ns", "estimated"),
        !isBrief && durationColumn("p99", "p99_ns", "estimated"),
        !isBrief && durationColumn("Max", "max_ns", "estimated"),
        {heading: "Function", kind: "wide", value: row => row.name, show: functionLink},
        !isBrief && {heading: "Module", kind: "text", value: row => row.module},
    ];
    const sortedBy = data.run[0].is_timed ? "Self" : "Calls";
    return new Table(columns.filter(Boolean), isBrief ? rows.slice(0, 8) : rows, {sortedBy});
}

/* Nothing if the run has only time. */
function measureChoice(onChoose) {
    const run = data.run[0], times = run.is_timed ? {time: "Time"} : run.calls ? {time: "Calls"} : {};
    return data.metrics.length > 0 && metricChoice(times, onChoose);
}

function functionsView() {
    const content = make("div"), counted = remark("");
    let table, filter = null;
    const show = () => {
        table = shown.metric ? metricTable(shown.metric) : functionTable(data.functions);
        table.filter(filter);
        const all = shown.metric ? shown.metric.function_count : data.run[0].functions;
        const count = all > table.rows.length ? `The heaviest ${words.count(table.rows.length)} of ` : "";
        counted.textContent = `${count}${words.count(all)} functions`;
        content.replaceChildren(table.element, metricNote());
    };
    const search = searchBox(test => table.filter(filter = test && (row => test(row.name))));
    show();
    return [card(null, make("div.toolbar", null, measureChoice(show), search, counted), content)];
}

function edgeCard(heading, edges, otherEnd) {
    const other = edge => functionsById.get(edge[otherEnd]);
    const unnamed = edge => (edge[otherEnd] ? "a function that is not in this report" : "none that is known");
    const columns = [
        ...shown.metric ? [amountColumn("Total", shown.metric.unit, "total", true)]
            : [durationColumn("Total", "total_ns", "estimated", true), countColumn("Calls", "calls")],
        {heading: "Function", kind: "wide", value: edge => (other(edge) ? other(edge).name : ""),
            show: edge => functionLink(other(edge), unnamed(edge))},
        {heading: "Called at", kind: "text", value: edge => edge.file && words.place(edge.file, edge.line)},
    ];
    return card(heading, edges.length ? new Table(columns, edges, {pageRows: 12}).element : remark("None."));
}

function sourceCard(entry) {
    const excerpt = data.sources.find(one => one.function_id === entry.id);
    if (!excerpt)
        return entry.file && card("Source", remark(`${entry.file} is not in this report.`));
    const amounts = shown.metric && shown.metric.lines.filter(row => row.function_id === entry.id);
    const amountAt = line => amounts.find(row => row.line === line.line) || {self: 0};
    const weigh = line => (amounts ? amountAt(line).self : line.cpu_ns);
    const text = line => (amounts ? words.amount(weigh(line), shown.metric.unit, amountAt(line).self_error)
        : words.duration(line.cpu_ns, true));
    const largest = Math.max(...excerpt.lines.map(weigh), 0);
    const hasCounts = excerpt.lines.some(line => line.count !== null);
    const rows = excerpt.lines.map(line => make("tr", null,
        largest > 0 && make("td.barred", {style: `--share: ${100 * weigh(line) / largest}%`},
            weigh(line) ? text(line) : ""),
        hasCounts && make(line.count === 0 ? "td.never" : "td", null,
            line.count === 0 ? "never" : line.count ? words.count(line.count) : ""),
        make("td", null, String(line.line)),
        make("td.code", null, line.text)));
    return card("Source", remark(entry.file),
        excerpt.is_newer && make("p.warning", null, "The file is newer than the run, so its lines may have moved."),
        make("div.scroll", {tabindex: 0}, make("table.source", null, make("tbody", null, rows))));
}

function metricFacts(entry) {
    return facts(data.metrics.map(metric => {
        const row = metric.functions.find(one => one.id === entry.id);
        const text = key => words.amount(row[key], metric.unit, row[`${key}_error`]);
        const own = row && row.total > row.self && make("span.faint", null, ` (${text("self")} its own)`);
        return [metricLabel(metric), row && make("span", null, text(row.total === null ? "self" : "total"), own)];
    }));
}

function functionView(id) {
    const entry = functionsById.get(Number(id));
    if (!entry)
        return [card("Function", remark("That function is not in this report."))];
    const time = (key, isEstimated) => words.duration(entry[key], isEstimated);
    const isPartial = Boolean(entry.estimated) && typeof entry.timed_calls === "number";
    const buckets = data.buckets.filter(bucket => bucket.function_id === entry.id && !(isPartial && bucket.estimated));
    const calls = data.calls.filter(call => call.function_id === entry.id);
    const relatives = make("div.columns"), source = make("div");
    const show = () => {
        const edges = (shown.metric || data).edges;
        relatives.replaceChildren(edgeCard("Callers", edges.filter(edge => edge.callee_id === entry.id), "caller_id"),
            edgeCard("Callees", edges.filter(edge => edge.caller_id === entry.id), "callee_id"));
        source.replaceChildren(sourceCard(entry) || "");
    };
    show();
    return [
        card(make("code", null, entry.name), facts([
            ["Total", time("total_ns", entry.estimated)],
            ["Self", time("self_ns", entry.self_estimated)],
            ...data.waits.map(kind => [WAIT_NAMES[kind], entry[`${kind}_ns`] && time(`${kind}_ns`, true)]),
            ["Calls", words.count(entry.calls)],
            ["Timed", isPartial && `${Number((100 * entry.timed_calls / entry.calls).toPrecision(3))}% of the calls`],
            ...["p50", "p90", "p99", "p99.9"].map(name => [name, time(`${name.replace(".", "")}_ns`, entry.estimated)]),
            ["Max", time("max_ns", entry.estimated)],
        ]), remark([entry.module, entry.file && words.place(entry.file, entry.line)].filter(Boolean).join(" · "))),
        data.metrics.length > 0 && card(null, make("div.toolbar", null, measureChoice(show)), metricFacts(entry)),
        relatives,
        buckets.length > 0 && card("Latency", plotLatency(buckets),
            remark("Percentiles are within 3.2%, plus the clock's jitter of some 20 ns." +
                (isPartial ? ` They rest on the ${words.count(entry.timed_calls)} calls that were timed.` : ""))),
        calls.length > 0 && card("Slow calls", callTable(calls).element),
        source,
    ];
}
