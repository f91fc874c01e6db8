/* The plots, which Chart.js draws. */
/* global Chart, make, words, groupBy, functionsById, timeOf */
/* exported plotActivity, plotMemory, plotLatency, forgetPlots */
"use strict";

const PLOT_COLOURS = ["#4c86e0", "#e58a3c", "#4fae73", "#d9604f", "#9a74d4", "#3fb0bd", "#c9a93a"];
const OTHERS_COLOUR = "#98a1b0", MOST_BARS = 60;

function forgetPlots() {
    Object.values(Chart.instances).forEach(chart => chart.destroy());
}

function plot(description, type, content, options) {
    const style = getComputedStyle(document.documentElement);
    Chart.defaults.color = style.getPropertyValue("--faint");
    Chart.defaults.borderColor = style.getPropertyValue("--line");
    const canvas = make("canvas", {role: "img", "aria-label": description});
    const frame = make("div.plot", null, canvas);
    new Chart(canvas, {type, data: content, options: {animation: false, maintainAspectRatio: false, ...options}});
    return frame;
}

function legendOptions() {
    return {position: innerWidth > 900 ? "right" : "bottom", align: "start", labels: {boxWidth: 12}};
}

function timeAxis() {
    const ticks = {callback: ns => (ns ? words.duration(ns) : "0"), maxRotation: 0, autoSkipPadding: 20};
    return {type: "linear", bounds: "data", ticks};
}

/* Chart.js would take the nearest point, which in an interval's second half belongs to the next one. */
Chart.Interaction.modes.interval = (chart, event) => {
    const ns = chart.scales.x.getValueForPixel(Chart.helpers.getRelativePosition(event, chart).x);
    const [first] = chart.data.datasets;
    const index = first ? first.data.findIndex(point => point.x <= ns && ns < point.until) : -1;
    return index < 0 ? [] : chart.getSortedVisibleDatasetMetas()
        .map(meta => ({element: meta.data[index], datasetIndex: meta.index, index}));
};

Chart.Tooltip.positioners.pointer = (elements, position) => position;

/* Intervals differ in length, so each is a step as wide as it lasted. `kind` is "calls" or a kind of time. */
function plotActivity(rows, kind) {
    const intervals = [...groupBy(rows, row => row.start_ns).values()];
    const amountOf = row => (kind === "calls" ? 1e9 * row.calls : timeOf(kind, row, "self"));
    const sums = new Map([...groupBy(rows, row => row.function_id)].map(([id, own]) =>
        [id, own.reduce((sum, row) => sum + amountOf(row), 0)]));
    const ids = [...sums.keys()].filter(id => sums.get(id)).sort((a, b) => !a - !b || sums.get(b) - sums.get(a));
    const datasets = ids.map((id, index) => ({
        label: functionsById.has(id) ? functionsById.get(id).name.slice(0, 40) : "all others",
        backgroundColor: id ? PLOT_COLOURS[index % PLOT_COLOURS.length] : OTHERS_COLOUR,
        fill: index ? "-1" : "origin",
        stepped: "before",
        data: intervals.flatMap((interval, position) => {
            const {start_ns: start, end_ns: end} = interval[0];
            const row = interval.find(one => one.function_id === id), y = row ? amountOf(row) / (end - start) : 0;
            const next = intervals[position + 1], point = {x: start, until: end, y};
            /* The line breaks where nothing is stored. */
            return next && next[0].start_ns - end < 1e9 ? [point] : [point, {x: end, y}, {x: end, y: null}];
        }),
    }));
    const unit = {calls: "calls a second", cpu: "cores", wall: "threads"}[kind];
    const rate = y => (kind === "calls" ? words.count(y) : y.toFixed(2));
    return plot(`Activity over time, in ${unit}`, "line", {datasets}, {
        elements: {point: {radius: 0, hoverRadius: 0}, line: {borderWidth: 0}},
        interaction: {mode: "interval"},
        plugins: {
            legend: legendOptions(),
            tooltip: {position: "pointer", caretSize: 0, callbacks: {
                title: ([{raw}]) => `From ${words.duration(raw.x)} to ${words.duration(raw.until)}`,
                label: item => `${item.dataset.label}: ${rate(item.raw.y)} ${unit}`,
            }},
        },
        scales: {x: timeAxis(), y: {stacked: true, beginAtZero: true, title: {display: true, text: unit}}},
    });
}

function plotMemory(points) {
    const hasSpikes = points.some(point => point.most_rss > 1.05 * point.rss);
    const lines = [["rss", "RSS"], ["live", "Live heap"], hasSpikes && ["most_rss", "Most RSS, with spikes"]];
    const datasets = lines.map((line, index) => line && {
        label: line[1],
        borderColor: PLOT_COLOURS[index],
        backgroundColor: PLOT_COLOURS[index],
        borderDash: line[0] === "most_rss" ? [4, 4] : [],
        data: points.map(point => ({x: point.end_ns, y: point[line[0]]})),
    }).filter(set => set && set.data.some(point => point.y !== null));
    return plot("Memory over time", "line", {datasets}, {
        elements: {point: {radius: points.length > 60 ? 0 : 2}, line: {borderWidth: 2}},
        interaction: {mode: "index", intersect: false},
        plugins: {
            legend: legendOptions(),
            tooltip: {callbacks: {
                title: ([item]) => `at ${words.duration(item.parsed.x)}`,
                label: item => `${item.dataset.label}: ${words.bytes(item.parsed.y)}`,
            }},
        },
        scales: {
            x: {...timeAxis(), min: 0},
            y: {beginAtZero: true, ticks: {callback: bytes => words.bytes(bytes)}},
        },
    });
}

/* Both scales are logarithmic, so that one slow call in a million shows. */
function plotLatency(buckets) {
    const octave = bucket => Math.log2(Math.max((bucket.low_ns + bucket.high_ns) / 2, 1));
    const first = octave(buckets[0]), span = octave(buckets[buckets.length - 1]) - first;
    const step = Math.max(span / (MOST_BARS - 1), 1 / 8);
    const calls = new Array(Math.round(span / step) + 1).fill(0);
    for (const bucket of buckets)
        calls[Math.round((octave(bucket) - first) / step)] += bucket.calls;
    const labels = calls.map((count, index) => words.duration(2 ** (first + index * step)));
    const dataset = {label: "calls", data: calls, backgroundColor: PLOT_COLOURS[0], categoryPercentage: 1};
    const powers = count => (Number.isInteger(Math.log10(count)) ? words.count(count) : null);
    return plot("Histogram of the calls' durations", "bar", {labels, datasets: [dataset]}, {
        interaction: {mode: "index", intersect: false},
        plugins: {legend: {display: false}},
        scales: {
            x: {grid: {display: false}, ticks: {maxRotation: 0, maxTicksLimit: 10}},
            y: {type: "logarithmic", min: 0.5, ticks: {callback: powers}, title: {display: true, text: "calls"}},
        },
    });
}
