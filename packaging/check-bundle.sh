#!/usr/bin/env bash
# Uses the Linux bundle as its users do: from another folder, with no Python on the path.
# Usage: check-bundle.sh [BUNDLE [SAMPLES]]. Needs Xvfb, xdotool and DCMTK. KEEP=1 keeps its files.
# SAMPLES holds the real images that the tests use: dicom/units and mammograms/cbis-ddsm.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
bundle=$(realpath "${1:-$checkout/dist/msvcl}")
samples=$(realpath "${2:-$checkout/../shared}")
lossless=$samples/dicom/units/ge_essential_rmlo_jpegll.dcm
labelled=$samples/mammograms/cbis-ddsm
for needed in "$bundle/msvcl" "$lossless" "$labelled/images.csv"; do
    [ -f "$needed" ] || { echo "$needed is missing. Usage: $0 [BUNDLE [SAMPLES]]" >&2 && exit 2; }
done

work=$(mktemp -d)
cd "$work"
finish() {
    status=$?
    jobs -p | xargs -r kill 2>/dev/null || true
    wait
    [ $status = 0 ] || { tail -n 30 ./*.log >&2 && echo "FAILED: $doing" >&2; }
    if [ $status = 0 ] && [ -z "${KEEP:-}" ]; then rm -rf "$work"; else echo "The files are in $work"; fi
}
trap finish EXIT

step() { doing=$1 && echo "[${SECONDS}s] $1"; }

eventually() {
    for _ in $(seq 600); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.5
    done
    return 1
}

step "Starting a display"
Xvfb -displayfd 3 -screen 0 1600x1000x24 -nolisten tcp 3>display 2>display.log &
eventually test -s display
DISPLAY=:$(cat display)
export DISPLAY
mkdir empty home
bare=(env -i "PATH=$work/empty" "HOME=$work/home" "MSVCL_HOME=$work/home/msvcl" "DISPLAY=$DISPLAY")
bare+=(LANG=C.UTF-8 HF_HUB_OFFLINE=1 ${OMP_NUM_THREADS:+"OMP_NUM_THREADS=$OMP_NUM_THREADS"})
msvcl=("${bare[@]}" "$bundle/msvcl")
train=("${bare[@]}" "$bundle/msvcl-train")

step "The self-test passes"
"${msvcl[@]}" doctor >doctor.log 2>&1

step "The demo opens in a real window, and a second file goes to that window"
"${msvcl[@]}" --demo >window.log 2>&1 &
window=$!
eventually xdotool search --onlyvisible --name MSVCL
timeout 60 "${msvcl[@]}" "$lossless"
kill $window
wait $window || true

step "The demo is analysed in the window, with no standard output"
"${msvcl[@]}" --demo --screenshot demo.png >&- 2>&-
test -s demo.png

step "A JPEG Lossless file is analysed"
"${msvcl[@]}" analyze "$lossless" --json result.json --png marked --dicom-out results >analyze.log 2>&1
grep -Eq '"status": ?"analysed"' result.json

step "A style is previewed"
"${msvcl[@]}" --demo --style howtek --alpha 1 --screenshot style.png >style.log 2>&1
if cmp -s demo.png style.png; then exit 1; fi

step "The DICOM service receives the file, analyses it, and stops"
port=$((20000 + RANDOM % 10000))
cat >home/msvcl/pacs.json <<END
{"format": 1, "listen": {"host": "127.0.0.1", "port": $port}, "quiet_seconds": 1,
 "nodes": [{"name": "Unit", "ae_title": "UNIT", "host": "127.0.0.1", "may_send": true}]}
END
"${msvcl[@]}" serve >serve.log 2>&1 &
service=$!
eventually grep -q Listening serve.log
storescu --propose-lossless -aet UNIT -aec MSVCL 127.0.0.1 $port "$lossless"
eventually grep -q "1 image: .*marked" serve.log
kill $service
wait $service

step "Two dozen patients train a model, with no download"
mkdir site
ln -s "$labelled/images" site/
awk -F, 'NR > 1 && !($2 in chosen) && count[$10]++ < ($10 == "train" ? 16 : 4) { chosen[$2] }
    NR == 1 || $2 in chosen' "$labelled/images.csv" >site/images.csv
awk -F, 'NR == FNR { listed[$1]; next } $1 in listed' site/images.csv "$labelled/masses.csv" >site/masses.csv
"${train[@]}" run site/images.csv --out run --preset quick >train.log 2>&1
grep -rq FROC --include=report.html run

step "The new model analyses the file"
"${msvcl[@]}" analyze "$lossless" --model run/model >retrained.log 2>&1

step "Nothing unexpected was logged"
test ! -s home/msvcl/errors.log
if grep -E '^ +File ".*", line' ./*.log; then exit 1; fi
echo "The bundle works."
