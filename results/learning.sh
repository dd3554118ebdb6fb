#!/bin/sh
# The learning curves of four methods on ORL, Yale and Yale B.
# Replaces learning/ beside this script. The databases come from $HMMFACE_DATA, or else the cache.
set -eu
[ -z "${HMMFACE_DATA-}" ] || HMMFACE_DATA=$(cd "$HMMFACE_DATA" && pwd)
cd "$(dirname "$0")"
rm -rf learning
for database in orl yale yale-b; do
    hmmface sweep train-size --values 1,2,3,5,8 --db "$database" --split random:5x5 \
        -c paper -c best -c eigenfaces -c lbph --out "learning/$database" "$@"
done
find learning -type f ! -name 'report.md' ! -name 'methods.*' ! -name 'sweep.p??' -delete
