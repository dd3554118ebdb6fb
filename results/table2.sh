#!/bin/sh
# Table 2: recognition rates and times for one image on ORL.
# Replaces table2/ beside this script. The database comes from $HMMFACE_DATA, or else the cache.
set -eu
[ -z "${HMMFACE_DATA-}" ] || HMMFACE_DATA=$(cd "$HMMFACE_DATA" && pwd)
cd "$(dirname "$0")"
hmmface reproduce table2 --out table2 --force "$@"
