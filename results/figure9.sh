#!/bin/sh
# Figure 9: the recognition rate on ORL against the number of symbols.
# Replaces figure9/ beside this script. The database comes from $HMMFACE_DATA, or else the cache.
set -eu
[ -z "${HMMFACE_DATA-}" ] || HMMFACE_DATA=$(cd "$HMMFACE_DATA" && pwd)
cd "$(dirname "$0")"
hmmface reproduce figure9 --out figure9 --force "$@"
