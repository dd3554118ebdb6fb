#!/bin/sh
# Table 1: the error rates of the methods that the paper compares on ORL.
# Replaces table1/ beside this script. The database comes from $HMMFACE_DATA, or else the cache.
set -eu
[ -z "${HMMFACE_DATA-}" ] || HMMFACE_DATA=$(cd "$HMMFACE_DATA" && pwd)
cd "$(dirname "$0")"
hmmface reproduce table1 --out table1 --force "$@"
