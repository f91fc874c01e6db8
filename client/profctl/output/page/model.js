/* The report's data, with each table turned into objects. */
/* exported data, functionsById, groupBy */
"use strict";

const data = JSON.parse(document.getElementById("data").textContent, (key, value) => {
    if (!value || !value.columns)
        return value;
    return value.rows.map(row => Object.fromEntries(value.columns.map((name, index) => [name, row[index]])));
});

const functionsById = new Map([...data.functions || [], ...data.functions_without_time || []]
    .map(entry => [entry.id, entry]));

function groupBy(rows, keyOf) {
    const groups = new Map();
    for (const row of rows) {
        const key = keyOf(row);
        if (!groups.has(key))
            groups.set(key, []);
        groups.get(key).push(row);
    }
    return groups;
}
