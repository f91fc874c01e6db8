#!/bin/sh
# How 1.db was made, with the release of format 1 on the PATH. It has rows in every view. It is never made again.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
cp -r "$here/../../programs/." .
export PROFD_DB="$work/1.db" PROFD_SOCKET="$work/socket"

build() {
    compiler=$1 options=$2
    shift 2
    # shellcheck disable=SC2046,SC2086
    $compiler "$@" -ffile-prefix-map="$work"=/src $(profctl flags --cc "$compiler" $options)
}
build gcc "" -O2 queries/values.c -o named
build gcc "" -O2 annotated/blame.c -o blame
build clang --blocks -O0 values/choices.c -o choices
# shellcheck disable=SC2046
gcc -O2 adjoint/model.c adjoint/stack.c -o model -lm -Wl,--no-as-needed $(profctl flags --link)

profctl record --label baseline --tag version=1 --event page-faults -- ./named
profctl record --skip absent -- ./blame
profctl record --no-sample --trace-blocks -- ./choices
profctl record --no-sample -- ./model
profctl import imports/stacks.folded
profctl record --no-sample --db other.db -- ./named --password=hunter2
profctl merge other.db
SLURM_PROCID=3 profctl record --no-sample -- ./named
profctl record --no-sample -- ./named

# Leaves out what tells of the machine, and most of the trace.
sqlite3 1.db "UPDATE run_records SET host = 'example' WHERE host IS NOT NULL;
    UPDATE modules SET path = '/src/' || name WHERE path IS NOT NULL;
    UPDATE functions SET file = '/src/' || id || '.c' WHERE file GLOB '/*' AND file NOT GLOB '/src/*';
    UPDATE edges SET file = '/src/' || id || '.c' WHERE file GLOB '/*' AND file NOT GLOB '/src/*';
    UPDATE sampled_lines SET file = '/src/other.c' WHERE file GLOB '/*' AND file NOT GLOB '/src/*';
    UPDATE processes SET boot_id = 'example';
    DELETE FROM traced_blocks WHERE step < (SELECT max(step) - 20 FROM traced_blocks);
    VACUUM"
cp 1.db "$here/1.db"
