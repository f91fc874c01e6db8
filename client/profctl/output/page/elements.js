/* Makes elements. Text only ever becomes a text node, so no name can turn into markup. */
/* exported make, card, facts, choice, searchBox, button, remark, functionLink */
"use strict";

/* `kind` is a tag with classes, as in "p.faint". A child that is null or false is left out. */
function make(kind, attributes, ...children) {
    const [tag, ...classes] = kind.split(".");
    const element = document.createElement(tag);
    element.classList.add(...classes.filter(Boolean));
    for (const [name, value] of Object.entries(attributes || {})) {
        if (name.startsWith("on"))
            element.addEventListener(name.slice(2), value);
        else if (value !== null)
            element.setAttribute(name, value);
    }
    for (const child of children.flat(2))
        if (child !== null && child !== false && child !== undefined)
            element.append(child);
    return element;
}

function card(heading, ...children) {
    return make("section.card", null, heading && make("h2", null, heading), children);
}

function remark(text) {
    return make("p.faint", null, text);
}

/* Of pairs of a name and a value. Those without a value are left out. */
function facts(pairs) {
    const known = pairs.filter(([, value]) => value && value !== "–");
    return make("dl.facts", null,
        known.map(([name, value]) => make("div", null, make("dt", null, name), make("dd", null, value))));
}

function button(text, onclick) {
    return make("button", {type: "button", onclick}, text);
}

/* One of several, from an object of labels by key. */
function choice(label, options, chosen, onChoose) {
    const buttons = Object.entries(options).map(([key, text]) => make("button", {
        type: "button",
        "aria-pressed": key === chosen,
        onclick: event => {
            buttons.forEach(one => one.setAttribute("aria-pressed", one === event.currentTarget));
            onChoose(key);
        },
    }, text));
    return make("div.choice", {role: "group", "aria-label": label}, buttons);
}

/* `onSearch` gets a test for names, or null while the box is empty. */
function searchBox(onSearch) {
    return make("input", {
        type: "search",
        placeholder: "Search functions",
        "aria-label": "Search functions",
        oninput: event => {
            const text = event.target.value.trim().toLowerCase();
            onSearch(text ? name => name.toLowerCase().includes(text) : null);
        },
    });
}

function functionLink(entry, otherwise) {
    if (!entry)
        return make("span.faint", null, otherwise || "–");
    return make("a.name", {href: `#function/${entry.id}`, title: entry.name}, entry.name);
}
