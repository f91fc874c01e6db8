/* What the views can measure: the kinds of time, calls, and the run's metrics. The choice holds for all views. */
/* global data, functionsById, address, make, choice, remark, sentence, words */
/* exported TIMES, timeOf, measures, chosenMeasure, measureChoice, measureNote */
"use strict";

const METRIC_LABELS = {peak_bytes: "Bytes at the peak", short_lived_allocations: "Short-lived allocations"};

/* Each kind of time is a sum of a row's columns. `scope` is "self" or "total". */
const TIMES = {
    work: {label: "Work", noun: "work time", columns: {"": 1, idle_: -1},
        about: "Work time is running, and waiting that holds work up. It leaves out idle threads."},
    wall: {label: "Wall time", noun: "wall time", columns: {"": 1},
        about: "Wall time is all the time of all threads, whether they ran or waited."},
    cpu: {label: "CPU time", noun: "CPU time", columns: {"": 1, wait_: -1},
        about: "CPU time is the time that threads ran on a core."},
    wait: {label: "Waiting", noun: "waiting time", columns: {wait_: 1},
        about: "Waiting time is all the time that threads did not run."},
    blocked: {label: "Blocked", noun: "blocked time", columns: {wait_: 1, preempted_: -1},
        about: "A thread is blocked while it sleeps, or waits for I/O, a lock or another thread."},
    preempted: {label: "Preempted", noun: "preempted time", columns: {preempted_: 1},
        about: "A thread is preempted while it is ready to run but has no core."},
};

function timeOf(kind, row, scope) {
    const parts = Object.entries(TIMES[kind].columns).map(([prefix, sign]) => [row[`${prefix}${scope}_ns`], sign]);
    return parts.some(([ns]) => ns === null || ns === undefined) ? null
        : parts.reduce((sum, [ns, sign]) => sum + sign * ns, 0);
}

/* A measure has a key, a label, a noun, format(value, isEstimated), and the run's `whole`. value(row, scope) and
 * isEstimated(row, scope) take a row of its `stacks`, `functions` or `modules`. */
function timeMeasure(key) {
    const isWall = (row, scope) => key === "wall" || key === "work" && !row[`idle_${scope}_ns`];
    return {...TIMES[key], key, isTime: true, format: words.duration, whole: timeOf(key, data.run[0], "total"),
        value: (row, scope) => timeOf(key, row, scope),
        isEstimated: (row, scope) => !isWall(row, scope) || row[scope === "self" ? "self_estimated" : "estimated"],
        ...runTables()};
}

function runTables() {
    const {stacks, pruning, functions, modules, edges} = data;
    return {stacks, pruning, functions, modules, edges, function_count: data.run[0].functions};
}

function callsMeasure() {
    return {key: "calls", label: "Calls", noun: "calls", format: words.count, whole: data.run[0].calls,
        value: (row, scope) => (scope === "self" ? row.calls : null), isEstimated: () => false, ...runTables()};
}

function metricMeasure(metric) {
    const noun = Object.hasOwn(METRIC_LABELS, metric.name) ? METRIC_LABELS[metric.name].toLowerCase()
        : metric.name.replaceAll("_", " ");
    return {...metric, key: `metric:${metric.name}`, label: noun.charAt(0).toUpperCase() + noun.slice(1), noun,
        isMetric: true, about: metric.note && sentence(metric.note),
        format: (value, isEstimated) => words.amount(value, metric.unit, isEstimated),
        value: (row, scope) => row[scope], isEstimated: (row, scope) => row[`${scope}_error`],
        functions: metric.functions.map(row => ({...functionsById.get(row.id), ...row}))};
}

const measures = data.changes ? [] : [
    ...data.times.map(timeMeasure),
    ...!data.times.length && (data.run[0].calls || !data.metrics.length) ? [callsMeasure()] : [],
    ...data.metrics.map(metricMeasure),
];

function chosenMeasure() {
    return measures.find(one => one.key === address.get("measure")) ||
        measures.find(one => one.isMetric && one.name === data.chosen_metric) || measures[0];
}

function measureChoice() {
    return choice("measure", Object.fromEntries(measures.map(one => [one.key, one.label])), chosenMeasure().key);
}

function measureNote(...more) {
    const text = [chosenMeasure().about, ...more].filter(Boolean).join(" ");
    return text ? remark(text) : make("span");
}
