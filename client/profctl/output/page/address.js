/* The page's whole state lives in its address, as in #flame?measure=cpu&q=libc, so that back, forward, reload and a
 * copied link all show the same thing. */
/* exported address */
"use strict";

const address = {
    DELAY_MS: 150,
    path: "",
    values: new URLSearchParams(),
    written: null,
    timer: 0,

    read() {
        const [path, ...query] = location.hash.slice(1).split("?");
        clearTimeout(this.timer);
        Object.assign(this, {path, values: new URLSearchParams(query.join("?")), written: location.hash});
    },

    get(key) {
        return this.values.get(key);
    },

    /* 0 unless it is a number. */
    number(key) {
        const number = Number(this.get(key));
        return Number.isFinite(number) ? number : 0;
    },

    /* An empty value removes its key. Back undoes a step. Browsers refuse to change the address many times a second,
     * so a rapid change is written once the changes pause. */
    set(changes, {isStep, isRapid} = {}) {
        if (isStep)
            this.write();
        this.values = this.merge(this.values, changes);
        clearTimeout(this.timer);
        if (isRapid)
            this.timer = setTimeout(() => this.write(), this.DELAY_MS);
        else
            this.write(isStep);
    },

    write(isStep) {
        const hash = this.text(this.path, this.values);
        if (location.hash !== this.written || hash === (this.written || "#"))
            return;
        history[isStep ? "pushState" : "replaceState"](isStep ? null : history.state, "", hash);
        this.written = location.hash;
    },

    /* The address of another view. The measure holds for all views, so it goes along. */
    of(path, values = {}) {
        return this.text(path, this.merge(new URLSearchParams(), {...values, measure: this.get("measure")}));
    },

    merge(values, changes) {
        for (const [key, value] of Object.entries(changes))
            if (value)
                values.set(key, value);
            else
                values.delete(key);
        return values;
    },

    text(path, values) {
        return String(values) ? `#${path}?${values}` : `#${path}`;
    },
};
