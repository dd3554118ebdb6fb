#!/bin/sh
# Four methods on ORL, Yale and Yale B, with paired tests.
# Replaces methods/ beside this script. The databases come from $HMMFACE_DATA, or else the cache.
set -eu
[ -z "${HMMFACE_DATA-}" ] || HMMFACE_DATA=$(cd "$HMMFACE_DATA" && pwd)
cd "$(dirname "$0")"
rm -rf methods
tables=$(hmmface compare --db orl --db yale --db yale-b -c paper -c best -c eigenfaces -c lbph \
    --split random:5x20 --out methods "$@")
# The HTML report shows faces, and the rest is long.
find methods -type f ! -name 'databases.*' ! -name 'tests.*' ! -name 'results.csv' \
    ! -name 'results.tex' ! -name 'roc-*.p??' -delete
printf '%s\n' "$tables" > methods/tables.txt
