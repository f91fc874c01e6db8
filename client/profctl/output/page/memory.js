/* The view of a run's memory: its totals, its course over time, who allocated, and each process. */
/* global data, functionsById, make, card, remark, words, Table, amountColumn, functionColumn, plotMemory */
/* exported memoryView, peakRssText */
"use strict";

const HEAP_COLUMNS = {
    allocated_bytes: "Allocated",
    allocations: "Allocations",
    peak_bytes: "At peak",
    live_bytes: "Live",
    short_lived_allocations: "Short-lived",
};

function peakRssText(row) {
    return row.peak_rss && `${row.is_rss_least ? "≥ " : ""}${words.bytes(row.peak_rss)}`;
}

function allocatorsCard() {
    const metrics = Object.keys(HEAP_COLUMNS).map(name => data.metrics.find(one => one.name === name)).filter(Boolean);
    if (!metrics.length)
        return card("Who allocated", remark("To see that, record with 'profctl record --heap'."));
    /* A list has the largest first and may be cut short. Only one that gets down to 0 shows that the rest have none. */
    const whole = metrics.filter(metric => !metric.functions.length || metric.functions.some(row => !row.self));
    const rows = new Map(), nothing = Object.fromEntries(whole.map(metric => [metric.name, 0]));
    for (const metric of metrics)
        for (const {id, self, self_error: error} of metric.functions.filter(row => row.self)) {
            if (!rows.has(id))
                rows.set(id, {...functionsById.get(id), ...nothing});
            Object.assign(rows.get(id), {[metric.name]: self, [`${metric.name}_error`]: error});
        }
    const columns = metrics.map(({name, unit}) => amountColumn(HEAP_COLUMNS[name], unit, name, unit === "bytes"));
    const sortedBy = columns.find(column => column.heading === "Allocated");
    return card("Who allocated",
        new Table([functionColumn(), ...columns], [...rows.values()], {sortedBy, pageRows: 20, isStart: true}).element,
        remark("By the function that called the allocator. Point at an estimate for its standard error."));
}

function processesCard() {
    const peak = {heading: "Peak RSS", value: row => row.peak_rss, show: peakRssText, hasBar: true};
    return card("Processes", new Table([
        {heading: "Name", isText: true, value: row => row.name},
        peak,
        amountColumn("RSS at the end", "bytes", "rss"),
        {heading: "PID", value: row => row.pid, show: row => String(row.pid)},
    ], data.memory.processes, {name: "process_", sortedBy: peak, pageRows: 10}).element);
}

function memoryView() {
    const {summary, points, processes, on_ended: onEnded} = data.memory;
    return [
        card(null, summary.map(([label, text]) => make("p", null, make("strong", null, `${label}: `), text))),
        points.length > 1 && card("Memory over time", plotMemory(points),
            remark("Of all processes together." + (data.is_window ? " Times count from the window's start." : "")),
            onEnded && remark(onEnded)),
        allocatorsCard(),
        processes.length > 1 && processesCard(),
    ];
}
