/* Makes elements. Text only ever becomes a text node, so no name can turn into markup. */
/* global address */
/* exported make, card, facts, choice, chosen, button, remark, sentence, nameLink, functionLink, legend */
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
    for (const child of children.flat(Infinity))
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

/* The key of `options` that the address has under `name`, or else the first. */
function chosen(name, options) {
    return Object.hasOwn(options, address.get(name)) ? address.get(name) : Object.keys(options)[0];
}

/* Buttons for an object of labels by key, or nothing if there is no choice. A press draws the view anew. */
function choice(name, options, current = chosen(name, options)) {
    const buttons = Object.entries(options).map(([key, text], index) => make("button", {
        id: `${name}-${index}`,
        type: "button",
        "aria-pressed": key === current,
        onclick: () => {
            address.set({[name]: key});
            dispatchEvent(new Event("choose"));
        },
    }, text));
    return buttons.length > 1 && make("div.choice", {role: "group", "aria-label": name}, buttons);
}

/* From an object of texts by the class that gives the colour. */
function legend(texts) {
    return make("div.legend", null, Object.entries(texts).map(([kind, text]) => make(`span.key.${kind}`, null, text)));
}

function sentence(text) {
    return `${text.charAt(0).toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
}

/* A long name breaks between its words, if it can. */
function nameLink(name, href) {
    const parts = name.split(/(?<=[^_]_|::|[<(,.])(?!_)/);
    return make("a.name", {href, title: name}, parts.map(part => [part, make("wbr")]));
}

function functionLink(entry, otherwise) {
    if (!entry)
        return make("span.faint", null, otherwise || "–");
    return nameLink(entry.name, address.of(`function/${entry.id}`));
}
