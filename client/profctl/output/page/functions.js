/* The tables of functions and of modules. */
/* global data, address, make, card, remark, choice, chosen, words, nameLink, searchBox, searchTest */
/* global Table, durationColumn, countColumn, shareColumn, amountColumn, functionColumn */
/* global timeOf, chosenMeasure, measureChoice, measureNote */
/* exported functionTable, moduleTable, functionsView, SCOPES, SCOPES_NOTE */
"use strict";

const SCOPES = {self: "Self", total: "Total"}, GROUPINGS = {function: "By function", module: "By module"};
const SCOPES_NOTE = "Self is a function's own code, and total includes the functions that it calls.";

/* The measure's amount and share. Time that has both running and waiting in it is also split into those. */
function scopeColumns(measure, scope, isBrief) {
    const value = row => measure.value(row, scope), cpu = row => timeOf("cpu", row, scope);
    const waiting = row => (cpu(row) === null ? null : value(row) - cpu(row));
    const part = (heading, of, about) => ({heading, about, value: of, show: row => words.duration(of(row), true)});
    const amount = measure.isMetric ? amountColumn("Amount", measure.unit, scope) : {value,
        heading: measure.isTime ? "Time" : "Calls",
        show: row => measure.format(value(row), measure.isEstimated(row, scope))};
    const isSplit = !isBrief && ["work", "wall"].includes(measure.key);
    return [amount, shareColumn(value, measure.whole),
        isSplit && part("CPU", cpu, "The part that ran on a core"),
        isSplit && part("Waiting", waiting, "The part that was blocked, or had no core"),
    ].filter(Boolean).map(column => ({...column, group: measure.key === "calls" ? undefined : SCOPES[scope]}));
}

function extraColumns(measure) {
    const latency = (heading, key, about) =>
        ({...durationColumn(heading, key, "estimated"), group: "One call", about});
    if (measure.isMetric)
        return [{heading: "Error", about: "The standard error of the self amount", value: row => row.self_error || null,
            show: row => (row.self_error ? `± ${words.amount(row.self_error, measure.unit)}` : "")},
        amountColumn("Growth", measure.unit, "growth")];
    return measure.isTime ? [countColumn("Calls", "calls"), latency("p50", "p50_ns", "The median"),
        latency("p99", "p99_ns", "99 calls in 100 were quicker"), latency("Max", "max_ns", "The longest")] : [];
}

function heaviest(measure, rows, count) {
    return rows.filter(row => measure.value(row, "self") > 0)
        .sort((one, other) => measure.value(other, "self") - measure.value(one, "self")).slice(0, count);
}

/* With `briefRows`, it is a short list of the heaviest. */
function functionTable(measure, briefRows) {
    const self = scopeColumns(measure, "self", briefRows);
    if (briefRows)
        return new Table([functionColumn(), ...self, measure.isTime && countColumn("Calls", "calls")]
            .map(column => column && withoutGroup(column)), heaviest(measure, measure.functions, briefRows),
        {isFixed: true});
    const rows = measure.functions.filter(row => measure.value(row, "self") || measure.value(row, "total") ||
        !measure.isMetric && row.calls || row.growth);
    return new Table([functionColumn(), ...self, ...scopeColumns(measure, "total"), ...extraColumns(measure)], rows,
        {sortedBy: self[0], test: searchTest(), isStart: true});
}

function withoutGroup(column) {
    return {...column, group: undefined, heading: column.group && !column.hasBar ? column.group : column.heading};
}

function moduleTable(measure, briefRows) {
    const name = {heading: "Module", isText: true, value: row => row.name, show: row => (row.name
        ? nameLink(row.name, address.of("functions", {q: row.name}))
        : make("span.faint", null, "not known"))};
    const self = scopeColumns(measure, "self", briefRows), rows = heaviest(measure, measure.modules, briefRows);
    return briefRows ? new Table([name, ...self].map(withoutGroup), rows, {isFixed: true})
        : new Table([name, ...self, countColumn("Functions", "functions")], rows,
            {name: "module_", sortedBy: self[0], test: searchTest(), isStart: true});
}

function describeRows(measure, table, noun) {
    const rows = table.rows.filter(row => !table.test || table.test(row));
    const self = rows.reduce((sum, row) => sum + (measure.value(row, "self") || 0), 0);
    const isEstimated = rows.some(row => measure.isEstimated(row, "self"));
    const isCut = noun === "function" && measure.function_count > measure.functions.length;
    const cut = isCut ? ` The report has the heaviest ${words.count(measure.functions.length)} of the run's ` +
        `${words.count(measure.function_count)} functions.` : "";
    if (!table.test)
        return cut.trim() || words.counted(rows.length, noun);
    if (!rows.length)
        return cut.trim();
    return `${words.counted(rows.length, noun)} ${rows.length === 1 ? "matches" : "match"}` +
        `: self ${measure.format(self, isEstimated)} (${words.share(self, measure.whole)}).${cut}`;
}

function functionsView() {
    const measure = chosenMeasure(), hasModules = measure.modules.some(row => row.name);
    const grouping = hasModules ? chosen("by", GROUPINGS) : "function";
    const table = grouping === "module" ? moduleTable(measure) : functionTable(measure);
    const counted = make("span.matches", {"aria-live": "polite"}, describeRows(measure, table, grouping));
    const search = searchBox(() => {
        table.filter(searchTest());
        counted.textContent = describeRows(measure, table, grouping);
    });
    const hooks = measure.isTime && data.run[0].overhead_ns > measure.whole / 100 &&
        "The time in profd's hooks is in no function's self time, so the self shares add up to less than 100%.";
    return [card(null, make("div.toolbar", null, measureChoice(), hasModules && choice("by", GROUPINGS)),
        make("div.toolbar", null, search, counted),
        measure.functions.length ? table.element : remark(`No function has any ${measure.noun}.`),
        measureNote(measure.key !== "calls" && grouping === "function" && SCOPES_NOTE, hooks))];
}
