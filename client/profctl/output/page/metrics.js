/* A run's metrics, and which of them the views show in place of time. The choice holds for all views. */
/* global data, functionsById, make, choice, remark, words, functionLink, Table */
/* exported shown, metricLabel, metricChoice, metricNote, amountColumn, metricTable */
"use strict";

const METRIC_LABELS = {peak_bytes: "Bytes at the peak", short_lived_allocations: "Short-lived allocations"};

/* `metric` is undefined for time. */
const shown = {metric: (data.metrics || []).find(metric => metric.name === data.chosen_metric)};

function metricLabel({name}) {
    const label = Object.hasOwn(METRIC_LABELS, name) ? METRIC_LABELS[name] : name.replaceAll("_", " ");
    return label.charAt(0).toUpperCase() + label.slice(1);
}

/* A choice among `times`, an object of labels by key, and the metrics. `onChoose` gets the key of a time. */
function metricChoice(times, onChoose) {
    const keyOf = metric => `metric ${data.metrics.indexOf(metric)}`;
    const options = {...times, ...Object.fromEntries(data.metrics.map(metric => [keyOf(metric), metricLabel(metric)]))};
    return choice("Measure", options, shown.metric ? keyOf(shown.metric) : Object.keys(times)[0], key => {
        shown.metric = data.metrics.find(metric => keyOf(metric) === key);
        onChoose(key);
    });
}

function metricNote() {
    return shown.metric && shown.metric.note ? remark(`${shown.metric.note}.`) : "";
}

/* An estimate's standard error shows when the reader points at it. */
function amountColumn(heading, unit, key, hasBar) {
    const errorOf = row => row[`${key}_error`];
    const show = row => make("span", {title: errorOf(row) ? `± ${words.amount(errorOf(row), unit)}` : null},
        words.amount(row[key], unit, errorOf(row)));
    return {heading, value: row => (row[key] === undefined ? null : row[key]), show, hasBar};
}

function metricTable(metric, isBrief) {
    const rows = (isBrief ? metric.functions.slice(0, 8) : metric.functions)
        .map(row => ({...functionsById.get(row.id), ...row}));
    return new Table([
        amountColumn("Self", metric.unit, "self", true),
        {heading: "Error", value: row => row.self_error || null,
            show: row => (row.self_error ? `± ${words.amount(row.self_error, metric.unit)}` : "")},
        amountColumn("Growth", metric.unit, "growth"),
        amountColumn("Total", metric.unit, "total"),
        {heading: "Function", kind: "wide", value: row => row.name, show: functionLink},
        {heading: "Module", kind: "text", value: row => (isBrief ? null : row.module)},
    ], rows, {sortedBy: "Self"});
}
