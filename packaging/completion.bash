# shellcheck shell=bash
# Completion for profctl and profd. It reads their --help, and asks the database for runs and functions.

# The first column of a section of the help, up to two spaces.
_profd_section() { sed -n "/^$1:/,/^\$/ s/^  \([^ ]\+\( [a-z]\+\)\?\).*/\1/p"; }

# A name from the database is offered quoted, and never expanded.
_profd_offer() {
    local word
    while IFS= read -r word; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$(printf %q "$word")")
    done
}

_profd_ask() {
    local at choice=()
    for ((at = 1; at + 1 < ${#words[@]}; at++)); do
        [[ ${words[at]} != --db ]] || choice+=(--db "${words[at + 1]/#\~/$HOME}")
        [[ ${words[at]} != --run ]] || choice+=(--run "${words[at + 1]}")
    done
    "$program" sql "${choice[@]}" --format csv "$1" 2>/dev/null | sed '1d; /^".*"$/ { s/^.\|.$//g; s/""/"/g }'
}

_profd_runs() { _profd_ask 'SELECT id FROM runs UNION SELECT label FROM runs WHERE label IS NOT NULL'; }
_profd_metrics() { _profd_ask 'SELECT metric FROM metrics WHERE run_id = :run'; }
_profd_functions() { _profd_ask 'SELECT DISTINCT function FROM function_stats WHERE run_id = :run LIMIT 5000'; }

# With no reply, bash completes a file's name.
_profd_complete() {
    local program=$1 current=${COMP_WORDS[COMP_CWORD]#=} words=() plain=() word at
    for ((at = 0; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == = ]] || words+=("${COMP_WORDS[at]}")
    done
    local help previous=${words[-1]} verb=
    help=$("$program" --help 2>/dev/null)
    COMPREPLY=()
    for ((at = 1; at < ${#words[@]}; at++)); do
        word=${words[at]}
        [[ $word != -- ]] || return 0
        if [[ $word == -* ]]; then
            [[ $word != --db && $word != --socket && $help != *" $word="* && $help != *" $word, --"* ]] || ((at += 1))
        elif [[ $verb ]]; then
            plain+=("$word")
        else
            verb=$word
            help=$("$program" "$verb" --help 2>/dev/null)
        fi
    done
    local value
    value=$(sed -n "s/^.* $previous=\([^ ]*\).*/\1/p" <<<"$help" 2>/dev/null)
    if [[ $previous == --run ]]; then
        _profd_offer < <(_profd_runs)
    elif [[ $previous == --metric ]]; then
        [[ $verb != diff ]] || _profd_offer < <(printf '%s\n' self total calls cpu peak_rss_bytes)
        _profd_offer < <(_profd_metrics)
    elif [[ $previous == --sort && ${plain[0]} == memory ]]; then
        _profd_offer < <(printf '%s\n' allocated allocations peak live growth)
    elif [[ $value == FORMAT ]]; then
        _profd_offer < <(_profd_section Formats <<<"$help")
    elif ((at > ${#words[@]})); then
        [[ $value != [a-z]*\|* ]] || _profd_offer <<<"${value//|/$'\n'}"
    elif [[ $current == -* ]]; then
        _profd_offer < <(grep -oP '^  (-\w, )?\K--[\w-]+' <<<"$help")
    elif [[ ! $verb ]]; then
        _profd_offer < <(_profd_section Verbs <<<"$help")
    elif [[ $verb == query && $help == *$'\n'"  ${plain[*]} "*(\[)FUNCTION* ]] || [[ $verb == explain || $verb == annotate ]]; then
        _profd_offer < <(_profd_functions)
    elif [[ $verb == query ]]; then
        _profd_offer < <(_profd_section Subjects <<<"$help" | awk -v said="${plain[*]}" \
            'said == "" { print $1 } said == $1 && NF > 1 { print $2 }')
    elif [[ $verb == diff || $verb == delete || " ${words[*]} " == *" --diff "* ]]; then
        _profd_offer < <(_profd_runs)
    fi
}

complete -o default -F _profd_complete profctl profd
