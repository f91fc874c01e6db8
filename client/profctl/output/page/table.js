/* A table that can be sorted and filtered, and shows its rows a page at a time. Its first column names the row, and
 * stays in sight when the others scroll. The whole body is one stop for Tab, and the arrows move within it. */
/* global data, address, keys, make, button, words, functionLink */
/* exported Table, durationColumn, countColumn, shareColumn, amountColumn, functionColumn */
"use strict";

/* A column has a heading and value(row) to sort by. It may have show(row), a sentence `about` it, `isText`, `hasBar`,
 * and a `group`, which is a heading above it and its neighbours. */
function durationColumn(heading, key, estimatedKey, hasBar) {
    const show = row => words.duration(row[key], estimatedKey === true || row[estimatedKey]);
    return {heading, value: row => row[key], show, hasBar};
}

function countColumn(heading, key) {
    return {heading, value: row => row[key], show: row => words.count(row[key])};
}

function shareColumn(value, whole) {
    return {heading: "Share", value: row => (whole ? value(row) : null), hasBar: true,
        show: row => words.share(value(row), whole)};
}

/* An estimate's standard error shows when the reader points at it. */
function amountColumn(heading, unit, key, hasBar) {
    const errorOf = row => row[`${key}_error`];
    const show = row => make("span", {title: errorOf(row) ? `± ${words.amount(errorOf(row), unit)}` : null},
        words.amount(row[key], unit, errorOf(row)));
    return {heading, value: row => row[key], show, hasBar};
}

/* It names the module, unless that is the program itself. */
function functionColumn(show = functionLink) {
    const isElsewhere = row => row.module && !(data.run && row.module === data.run[0].module);
    return {heading: "Function", isText: true, value: row => row.name,
        show: row => [show(row), isElsewhere(row) && [" ", make("span.aside", null, row.module)]]};
}

function isKnown(value) {
    return value !== null && value !== undefined;
}

function isInSight(element) {
    const {top, bottom} = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
}

class Table {
    /* A column with no known value is left out. The rows come in their first order, which is that of `sortedBy`, a
     * column, if one is given. The table's keys in the address begin with `name`. The keyboard starts in a table that
     * `isStart`. One that `isFixed` cannot be sorted. */
    constructor(columns, rows, {name = "", sortedBy, pageRows = 100, test, isStart, isFixed} = {}) {
        Object.assign(this, {rows, name, sortedBy, pageRows, test, isStart});
        this.columns = columns.filter((column, index) =>
            column && (!index || rows.some(row => isKnown(column.value(row)))));
        this.headings = this.columns.map((column, index) => make(`th.${this.classOf(column, index)}`,
            {scope: "col", title: column.about || null},
            isFixed ? column.heading : button(column.heading, () => this.sortBy(column))));
        this.body = make("tbody", {onkeydown: event => this.move(event), onfocusin: event => this.enter(event.target)});
        this.more = make("button.more", {type: "button", onclick: () => this.showMore()});
        const head = make("thead", null, this.groupRow(), make("tr", null, this.headings));
        const table = make(`table.rows.${this.columns.length > 9 ? "dense" : ""}`, null, head, this.body);
        this.element = make("div", null, make("div.scroll", null, table), this.more);
        this.draw();
        const comeIn = event => !event.target.closest("tbody") && this.focusFirstInSight();
        if (isStart)
            keys.offer(this.body.rows.length > 1 ? {"↑ ↓": "move in the table"} : {},
                {ArrowUp: comeIn, ArrowDown: comeIn});
    }

    classOf(column, index) {
        const startsGroup = index > 0 && column.group !== this.columns[index - 1].group;
        return `${!index ? "naming" : column.isText ? "text" : ""}.${startsGroup ? "divided" : ""}`;
    }

    groupRow() {
        const spanOf = index => this.columns.slice(index).concat({group: NaN})
            .findIndex(column => column.group !== this.columns[index].group);
        return this.columns.some(column => column.group) && make("tr.groups", null, this.columns.map((column, index) =>
            (!index || column.group !== this.columns[index - 1].group) &&
            make(`th.${this.classOf(column, index)}`, {colspan: spanOf(index)}, column.group)));
    }

    keyOf(column) {
        return [column.group, column.heading].filter(Boolean).join(" ").toLowerCase();
    }

    /* Text rises at first, and numbers fall. A minus before the column's key turns that round. */
    order() {
        const text = address.get(`${this.name}sort`) || "";
        const named = this.columns.find(column => this.keyOf(column) === text.replace(/^-/, ""));
        return {column: named || this.sortedBy, isReversed: Boolean(named) && text.startsWith("-")};
    }

    sortBy(column) {
        const order = this.order(), sign = column === order.column && !order.isReversed ? "-" : "";
        address.set({[`${this.name}sort`]: sign + this.keyOf(column)});
        this.draw();
    }

    filter(test) {
        this.test = test;
        this.draw();
    }

    showMore() {
        const shown = this.body.rows.length;
        address.set({[`${this.name}rows`]: shown + 10 * this.pageRows});
        this.draw();
        this.stopOf(this.body.rows[shown]).focus();
    }

    stopOf(row) {
        return row.querySelector("a") || row.cells[0];
    }

    enter(stop) {
        if (this.stop) {
            this.stop.tabIndex = -1;
            this.stop.removeAttribute("data-start");
        }
        this.stop = stop;
        stop.tabIndex = 0;
        stop.toggleAttribute("data-start", Boolean(this.isStart));
    }

    focusFirstInSight() {
        const row = [...this.body.rows].find(isInSight);
        if (row)
            this.stopOf(row).focus();
        return Boolean(row);
    }

    /* A reader who has scrolled away from the focus goes on from where they are. */
    move(event) {
        const row = event.target.closest("tr");
        const next = {ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling}[event.key];
        if (next === undefined || !keys.isPlain(event))
            return;
        if (!isInSight(row) && this.focusFirstInSight()) {
            event.preventDefault();
        } else if (next && isInSight(row)) {
            this.stopOf(next).focus();
            event.preventDefault();
        }
    }

    /* What is unknown comes last in either direction. */
    sort(rows) {
        const {column, isReversed} = this.order(), isRising = column && Boolean(column.isText) !== isReversed;
        this.headings.forEach((heading, index) => {
            heading.removeAttribute("aria-sort");
            if (this.columns[index] === column)
                heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
        });
        return !column ? rows : rows.sort((one, other) => {
            const a = column.value(one), b = column.value(other);
            return isKnown(a) && isKnown(b) ? ((a > b) - (a < b)) * (isRising ? 1 : -1) : isKnown(b) - isKnown(a);
        });
    }

    cell(column, index, row, largest) {
        const content = column.show ? column.show(row) : column.value(row);
        const style = column.hasBar ? `--share: ${100 * Math.abs(column.value(row) || 0) / (largest || 1)}%` : null;
        return make(`td.${this.classOf(column, index)}.${column.hasBar ? "barred" : ""}`, {style},
            index ? content : make("div", null, content));
    }

    draw() {
        const rows = this.sort(this.rows.filter(row => !this.test || this.test(row)));
        const count = Math.max(address.number(`${this.name}rows`), this.pageRows);
        const largest = this.columns.map(column =>
            column.hasBar && this.rows.reduce((most, row) => Math.max(most, Math.abs(column.value(row) || 0)), 0));
        this.body.replaceChildren(...rows.slice(0, count).map(row => make(`tr.${row.kind || ""}`, null,
            this.columns.map((column, index) => this.cell(column, index, row, largest[index])))));
        for (const row of this.body.rows)
            this.stopOf(row).tabIndex = -1;
        if (rows.length)
            this.enter(this.stopOf(this.body.rows[0]));
        else
            this.body.append(make("tr", null, make("td.text.faint", {colspan: 99}, "Nothing matches.")));
        this.more.hidden = rows.length <= count;
        this.more.textContent = this.more.hidden ? "" : `Show more (${words.count(rows.length - count)} left)`;
    }
}
