#!/bin/sh
# Installs the Debian packages that are missing for each named purpose: qt, bundle, tests.
# Without the rights to do so, it prints the one command that does.
set -eu
[ "$(uname)" = Linux ] || exit 0
PATH="$PATH:/usr/sbin:/sbin"
missing=""

need() { command -v "$1" >/dev/null || missing="$missing $2"; }

for purpose in "$@"; do
    case $purpose in
    qt)
        "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
        libraries=$(ldconfig -p)
        while read -r library package; do
            case $libraries in *"$library "*) ;; *) missing="$missing $package" ;; esac
        done <"$(dirname "$0")/qt-libraries.txt"
        ;;
    bundle) need objdump binutils ;;
    tests)
        need Orthanc orthanc
        need dsrdump dcmtk
        need dciodvfy dicom3tools
        need pdftotext poppler-utils
        need Xvfb xvfb
        need xauth xauth
        need xdotool xdotool
        ;;
    *) echo "Unknown purpose: $purpose" >&2 && exit 2 ;;
    esac
done
[ -n "$missing" ] || exit 0

install="apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends$missing"
if ! command -v apt-get >/dev/null; then
    echo "Install your system's versions of these Debian packages, then try again:$missing" >&2
    exit 1
elif [ "$(id -u)" = 0 ]; then
    sh -c "$install"
elif sudo -n true 2>/dev/null; then
    sudo sh -c "$install"
else
    printf 'Some system packages are missing. Run this, then try again:\n\n    %s\n\n' "sudo sh -c '$install'" >&2
    exit 1
fi
