/* The plots, which Chart.js draws. */
/* global Chart, make, words, groupBy, functionsById */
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

/* Intervals differ in length, so each is a step as wide as it lasted. `key` is "self_ns" or "calls". */
function plotActivity(rows, key) {
    const intervals = [...groupBy(rows, row => row.start_ns).values()];
    const ids = [...new Set(rows.map(row => row.function_id))].sort((a, b) => !a - !b);
    const scale = key === "calls" ? 1e9 : 1;
    const datasets = ids.map((id, index) => ({
        label: functionsById.has(id) ? functionsById.get(id).name.slice(0, 48) : "all others",
        backgroundColor: id ? PLOT_COLOURS[index % PLOT_COLOURS.length] : OTHERS_COLOUR,
        fill: index ? "-1" : "origin",
        stepped: "before",
        data: intervals.flatMap((interval, position) => {
            const {start_ns: start, end_ns: end} = interval[0];
            const row = interval.find(one => one.function_id === id);
            const y = row && end > start ? scale * Math.max(row[key], 0) / (end - start) : 0;
            const next = intervals[position + 1];
            if (next && next[0].start_ns - end < 1e9)
                return [{x: start, y}];
            return [{x: start, y}, {x: end, y}, {x: end, y: null}]; /* the line breaks where nothing is stored */
        }),
    }));
    const unit = key === "calls" ? "calls a second" : "threads";
    return plot(`Activity over time, in ${unit}`, "line", {datasets}, {
        elements: {point: {radius: 0}, line: {borderWidth: 0}},
        interaction: {mode: "index", intersect: false},
        plugins: {
            legend: {position: "right", labels: {boxWidth: 12}},
            tooltip: {callbacks: {title: ([item]) => `from ${words.duration(item.parsed.x)}`}},
        },
        scales: {
            x: {type: "linear", bounds: "data", ticks: {callback: ns => words.duration(ns), maxTicksLimit: 10}},
            y: {stacked: true, beginAtZero: true, title: {display: true, text: unit}},
        },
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
            legend: {position: "right", labels: {boxWidth: 12}},
            tooltip: {callbacks: {
                title: ([item]) => `at ${words.duration(item.parsed.x)}`,
                label: item => `${item.dataset.label}: ${words.bytes(item.parsed.y)}`,
            }},
        },
        scales: {
            x: {type: "linear", min: 0, bounds: "data", ticks: {callback: ns => words.duration(ns), maxTicksLimit: 10}},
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
