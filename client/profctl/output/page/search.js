/* The search box. It finds a function by any part of its name, or of its module's. */
/* global address, keys, make */
/* exported searchBox, searchText, searchTest */
"use strict";

function searchText() {
    return (address.get("q") || "").trim();
}

/* A test for anything with a `name` and perhaps a `module`, or null while the box is empty. */
function searchTest() {
    const text = searchText().toLowerCase();
    return text ? thing => [thing.name, thing.module].some(name => name && name.toLowerCase().includes(text)) : null;
}

/* Escape and Enter both leave the box and keep its text. */
function searchBox(onSearch, onEnter) {
    const box = make("input", {
        id: "search",
        type: "search",
        placeholder: "Search functions and modules",
        "aria-label": "Search functions and modules",
        autocomplete: "off",
        spellcheck: false,
        value: address.get("q"),
        oninput: () => {
            address.set({q: box.value});
            onSearch();
        },
        onkeydown: event => {
            if (!["Escape", "Enter"].includes(event.key) || event.isComposing)
                return;
            event.preventDefault();
            keys.focusStart();
            if (event.key === "Enter" && onEnter)
                onEnter();
        },
    });
    keys.offer({"/": "search"}, {"/": () => {
        box.focus();
        box.select();
    }});
    return box;
}
