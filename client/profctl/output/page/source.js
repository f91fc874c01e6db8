/* A function's source with its figures by line, or the reason that it is missing. */
/* global data, make, card, remark, button, sentence, words */
/* exported sourceCard */
"use strict";

const SCREEN_LINES = 30;

function whyNoSource(entry) {
    if (!entry.file)
        return data.run[0].imported_from ? "The imported profile does not say where this function is written."
            : entry.module && !entry.module.startsWith("[") && `${entry.module} has no debug information for this ` +
                "function. Build it with -g, or install its debug package, and record again.";
    if (data.leaves_out_source)
        return "This report was written with --no-source.";
    return "A report has the source of only the heaviest functions. 'profctl annotate FUNCTION' prints that of any.";
}

/* Each has a heading, and the value and text of a line. Those with nothing in them are left out. */
function lineColumns(entry, measure, lines) {
    const time = (heading, key, about) =>
        ({heading, about, value: line => line[key], text: line => words.duration(line[key], true)});
    const amounts = measure.isMetric && measure.lines.filter(row => row.function_id === entry.id);
    const amountAt = line => amounts.find(row => row.line === line.line) || {self: 0};
    const columns = amounts ? [{heading: measure.label, value: line => amountAt(line).self,
        text: line => measure.format(amountAt(line).self, amountAt(line).self_error)}] : [
        time("Self", "self_ns", "The function's self time, with the calls that were inlined at the line"),
        time("CPU", "cpu_ns", "The part of it that ran on a core"),
        time("In others", "others_ns", "CPU time of this line in the functions that it was inlined into"),
    ];
    return columns.map(column => ({...column, largest: Math.max(...lines.map(column.value), 0)}))
        .filter(column => column.largest > 0);
}

/* The last rows may have no line. They hold the rest of the self time. */
function sourceTable(entry, measure, allLines) {
    const lines = allLines.filter(line => line.line !== null || !measure.isMetric);
    const columns = lineColumns(entry, measure, lines), hasCounts = lines.some(line => line.count !== null);
    const rows = lines.map(line => make("tr", null,
        columns.map(column => make("td.barred", {style: `--share: ${100 * column.value(line) / column.largest}%`},
            column.value(line) ? column.text(line) : "")),
        hasCounts && make(line.count === 0 ? "td.never" : "td", null,
            line.count === 0 ? "never" : line.count ? words.count(line.count) : ""),
        make("td", null, line.line),
        make("td.code", null, line.text)));
    const headings = [...columns, hasCounts && {heading: "Times run"}, {heading: "Line"}, {heading: ""}]
        .map(column => column && make("th", {title: column.about || null}, column.heading));
    const heaviest = columns.length > 0 && rows[lines.findIndex(line => columns[0].value(line) === columns[0].largest)];
    return [heaviest && rows.length > SCREEN_LINES && make("p", null, button("Go to the heaviest line", () => {
        heaviest.tabIndex = -1;
        heaviest.focus();
    })), make("div.scroll", {tabindex: 0},
        make("table.source", null, make("thead", null, make("tr", null, headings)), make("tbody", null, rows)))];
}

function sourceCard(entry, measure) {
    const excerpt = data.sources.find(one => one.function_id === entry.id);
    if (!excerpt || excerpt.missing) {
        const reason = excerpt ? sentence(excerpt.missing) : whyNoSource(entry);
        return reason && card("Source", remark(reason));
    }
    return card("Source", remark(entry.file + (excerpt.held_in ? `, as ${excerpt.held_in} has it` : "")),
        excerpt.is_newer && make("p.warning", null, "The file is newer than the run, so its lines may have moved."),
        sourceTable(entry, measure, excerpt.lines));
}
