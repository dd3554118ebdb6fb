#!/bin/sh
# Four methods on ORL, with a curve each for every way of degrading the probes.
# Replaces degradations/ beside this script. The database comes from $HMMFACE_DATA, or else the cache.
set -eu
[ -z "${HMMFACE_DATA-}" ] || HMMFACE_DATA=$(cd "$HMMFACE_DATA" && pwd)
cd "$(dirname "$0")"
rm -rf degradations
for values in rotation=0,5,10,15,20,30,45 occlusion=0,0.1,0.2,0.3,0.4,0.5 blur=0,1,2,3,4,6 \
    resolution=8,12,16,24,56,112 noise=0,10,20,30,45,60 jpeg=2,5,10,20,40,75; do
    hmmface sweep grid --vary "degrade.$values" --db orl --split random:5x3 \
        -c paper -c best -c eigenfaces -c lbph --out "degradations/${values%=*}" "$@"
done
find degradations -type f ! -name 'report.md' ! -name 'methods.*' ! -name 'sweep.p??' -delete
