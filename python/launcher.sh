#!/bin/sh
# The `benchc` command of an installed package. Starting Python would take longer than a small run.
prefix=$(dirname "$(dirname "$(readlink -f "$0")")")
for program in "$prefix"/lib*/python3*/*-packages/benchc/libexec/benchc "$prefix"/benchc/libexec/benchc; do
  if [ -x "$program" ]; then exec "$program" "$@"; fi
done
echo "benchc: error: the Python package benchc is not installed under $prefix" >&2
exit 1
