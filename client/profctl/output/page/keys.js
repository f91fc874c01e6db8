/* The keys that work in the view that is shown. The footer lists these and no others. */
/* global make */
/* exported keys */
"use strict";

const keys = {
    offers: [],

    /* `actions` has a function of the event for each key's name, which returns false to leave the key to the browser.
     * `hints` has what they do, by the keys' labels. */
    offer(hints, actions = {}) {
        this.offers.push({hints, actions});
    },

    forget() {
        this.offers = [];
    },

    hints() {
        return Object.entries(Object.assign({}, ...this.offers.map(offer => offer.hints))).map(([labels, text]) =>
            make("span", null, labels.split(" ").map(label => make("kbd", null, label)), ` ${text}`));
    },

    /* A key with Alt, Control or Meta is the browser's. */
    isPlain(event) {
        return !event.altKey && !event.ctrlKey && !event.metaKey && !event.defaultPrevented;
    },

    /* A box that scrolls sideways needs the left and right arrows for that. */
    press(event) {
        const box = ["ArrowLeft", "ArrowRight"].includes(event.key) && event.target.closest(".scroll");
        const isTaken = event.target.matches("input") || event.key === "Enter" && event.target.matches("a, button") ||
            box && box.scrollWidth > box.clientWidth;
        const offer = this.offers.find(one => Object.hasOwn(one.actions, event.key));
        if (offer && !isTaken && this.isPlain(event) && offer.actions[event.key](event) !== false)
            event.preventDefault();
    },

    /* Where the keyboard starts in this view. */
    focusStart() {
        (document.querySelector("[data-start]") || document.getElementById("view")).focus({preventScroll: true});
    },
};
