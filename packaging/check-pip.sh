#!/usr/bin/env bash
# Installs the committed code from a wheel, then from git, each into a new environment, and analyses an exam.
# Usage: check-pip.sh EXAM
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
exam=$(realpath "${1:?Usage: $0 EXAM}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export MSVCL_HOME=$work/home

try() {
    "${PYTHON:-python3}" -m venv --clear env
    env/bin/pip install --quiet --no-compile "$1"
    env/bin/msvcl analyze "$exam"
    env/bin/msvcl-train check "$exam" >/dev/null
    echo "It works from $1"
}

"${PYTHON:-python3}" -m venv env
env/bin/pip wheel --quiet --no-deps "git+file://$checkout"
try "$(echo msvcl-*.whl)"
try "git+file://$checkout"
