/* A table that can be sorted and filtered, and shows its rows a page at a time. */
/* global make, button, words */
/* exported Table, durationColumn, countColumn */
"use strict";

/* A column has a heading, value(row) to sort by, and perhaps show(row), a `kind` ("text" or "wide") and `hasBar`. */
function durationColumn(heading, key, estimatedKey, hasBar) {
    const show = row => words.duration(row[key], row[key] && (estimatedKey === true || row[estimatedKey]));
    return {heading, value: row => row[key], show, hasBar};
}

function countColumn(heading, key) {
    return {heading, value: row => row[key], show: row => words.count(row[key])};
}

class Table {
    /* A column with no known value is left out. Without `sortedBy`, a heading, the rows keep their order at first. */
    constructor(columns, rows, {sortedBy, pageRows = 100} = {}) {
        this.columns = columns.filter(column => rows.some(row => column.value(row) !== null));
        this.rows = rows;
        this.sorted = this.columns.find(column => column.heading === sortedBy);
        this.isRising = false;
        this.shownRows = this.pageRows = pageRows;
        this.test = null;
        this.headings = this.columns.map(column => make(`th.${column.kind || ""}`, {scope: "col"},
            button(column.heading, () => this.sortBy(column))));
        this.body = make("tbody", {onkeydown: event => this.move(event)});
        this.more = button("", () => this.showMore());
        this.more.className = "more";
        const table = make("table", null, make("thead", null, make("tr", null, this.headings)), this.body);
        this.element = make("div", null, make("div.scroll", null, table), this.more);
        this.draw();
    }

    sortBy(column) {
        this.isRising = column === this.sorted ? !this.isRising : Boolean(column.kind);
        this.sorted = column;
        this.draw();
    }

    filter(test) {
        this.test = test;
        this.draw();
    }

    showMore() {
        this.shownRows += 10 * this.pageRows;
        this.draw();
    }

    move(event) {
        const row = event.target.closest("tr");
        const next = {ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling}[event.key];
        if (next && next.querySelector("a")) {
            next.querySelector("a").focus();
            event.preventDefault();
        }
    }

    /* What is unknown comes last in either direction. */
    compare(one, other) {
        const a = this.sorted.value(one), b = this.sorted.value(other);
        if (a === null || b === null)
            return (a === null) - (b === null);
        return ((a > b) - (a < b)) * (this.isRising ? 1 : -1);
    }

    cell(column, row, largest) {
        const content = column.show ? column.show(row) : column.value(row);
        const style = column.hasBar ? `--share: ${100 * Math.abs(column.value(row)) / (largest || 1)}%` : null;
        return make(`td.${column.kind || ""}.${column.hasBar ? "barred" : ""}`, {style}, content);
    }

    draw() {
        const rows = this.rows.filter(row => !this.test || this.test(row));
        if (this.sorted)
            rows.sort((one, other) => this.compare(one, other));
        const largest = this.columns.map(column =>
            column.hasBar && this.rows.reduce((most, row) => Math.max(most, Math.abs(column.value(row))), 0));
        this.body.replaceChildren(...rows.slice(0, this.shownRows).map(row =>
            make("tr", null, this.columns.map((column, index) => this.cell(column, row, largest[index])))));
        if (!rows.length && this.test)
            this.body.append(make("tr", null, make("td.text.faint", {colspan: 99}, "Nothing matches.")));
        this.headings.forEach((heading, index) => {
            heading.removeAttribute("aria-sort");
            if (this.columns[index] === this.sorted)
                heading.setAttribute("aria-sort", this.isRising ? "ascending" : "descending");
        });
        this.more.hidden = rows.length <= this.shownRows;
        this.more.textContent = `Show more (${words.count(rows.length - this.shownRows)} left)`;
    }
}
