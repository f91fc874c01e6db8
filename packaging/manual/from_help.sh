#!/usr/bin/env bash
# Usage: from_help.sh PROGRAM VERSION. Prints the program's manual page.
set -euo pipefail
program=$1
name=${program##*/}
here=$(dirname "${BASH_SOURCE[0]}")

# A line with a gap of two spaces becomes a tagged paragraph, and any other indented one is kept as it is.
to_roff() {
    sed '/^Help Options:/,/^$/d; /^Usage:/d; s/^Application Options:/Options:/; s/\\/\\e/g; s/-/\\-/g; s/…/.../g' | awk '
        NR == 1 { sub(/^ +/, ""); print ".B " $0; next }
        /^$/ { print ".PP"; next }
        /^  [^ ].*[^ ]  +[^ #]/ {
            sub(/^  /, ""); match($0, /  +/)
            print ".TP\n\\fB" substr($0, 1, RSTART - 1) "\\fR\n\\&" substr($0, RSTART + RLENGTH); next
        }
        /^ / { print ".nf\n" $0 "\n.fi"; next }
        { print "\\&" $0 }'
}

echo ".TH ${name^^} 1 \"\" \"profd $2\""
cat "$here/$name.head"
if [[ $name == profd ]]; then
    echo ".SH USAGE"
    "$program" --help | to_roff
else
    echo ".SH VERBS"
    for verb in $("$program" --help | sed -n '/^Verbs:/,/^$/ s/^  \([a-z]*\) .*/\1/p'); do
        echo ".SS $verb"
        "$program" "$verb" --help | to_roff
    done
fi
cat "$here/programs.foot"
