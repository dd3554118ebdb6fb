#!/bin/sh
# Table 3: Yale, with 1 to 10 training images for each person.
# Replaces table3/ beside this script. The database comes from $HMMFACE_DATA, or else the cache.
set -eu
[ -z "${HMMFACE_DATA-}" ] || HMMFACE_DATA=$(cd "$HMMFACE_DATA" && pwd)
cd "$(dirname "$0")"
hmmface reproduce table3 --out table3 --force "$@"
