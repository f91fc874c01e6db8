/* Numbers as people read them. What is unknown is a dash. */
/* exported words */
"use strict";

const words = {
    duration(ns, isEstimated) {
        if (ns === null || ns === undefined)
            return "–";
        const units = ["ns", "µs", "ms", "s", "min", "h"], sizes = [1000, 1000, 1000, 60, 60];
        let value = Math.abs(ns), unit = 0;
        for (; value >= (units[unit] === "min" ? 99.95 : 999.5) && unit + 1 < units.length; unit++)
            value /= sizes[unit];
        const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
        return `${isEstimated && ns ? "~" : ""}${ns < 0 ? "−" : ""}${value.toFixed(decimals)} ${units[unit]}`;
    },

    bytes(bytes, isEstimated) {
        if (bytes === null || bytes === undefined)
            return "–";
        const units = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
        let value = Math.abs(bytes), unit = 0;
        for (; value >= 999.5; unit++)
            value /= 1000;
        const decimals = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
        return `${isEstimated && bytes ? "~" : ""}${bytes < 0 ? "−" : ""}${value.toFixed(decimals)} ${units[unit]}`;
    },

    amount(number, unit, isEstimated) {
        if (unit === "bytes" || number === null || number === undefined)
            return words.bytes(number, isEstimated);
        return `${isEstimated && number ? "~" : ""}${words.count(number)}${unit === "count" ? "" : ` ${unit}`}`;
    },

    count(number) {
        return number === null || number === undefined ? "–" : Math.round(number).toLocaleString("en");
    },

    share(part, whole) {
        if (part === null || part === undefined || !whole)
            return "–";
        const percent = 100 * part / whole;
        return !part ? "0%" : percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
    },

    /* As in "1 call" and "2,000 calls". */
    counted(number, noun) {
        return `${words.count(number)} ${noun}${number === 1 ? "" : "s"}`;
    },

    signed(number, format) {
        return `${number < 0 ? "−" : "+"}${format(Math.abs(number))}`;
    },

    place(file, line) {
        return file ? `${file.split("/").pop()}${line ? `:${line}` : ""}` : "–";
    },

    state(state) {
        const texts = {lock: "waiting for a lock", preempted: "waiting for a core", brief: "holding it briefly"};
        return texts[state] || state || "not seen";
    },
};
