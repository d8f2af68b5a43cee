# The half of .ci/windows that runs in Wine's own Debian. Its arguments say how the tests' paths start.
set -euo pipefail
cd "$(dirname "$0")/.."

export LANG=C.UTF-8 HOME=/tmp WINEPREFIX=/mnt/wine WINEUSERNAME='用户 名' USER='用户 名'
export WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' WINEPATH='Z:\mnt\Program Files\nodejs' TAP_TIMEOUT=180
: >/tmp/empty

# windows_node LOG ARGUMENT... Node cannot use a Unix pipe, so it gets files.
windows_node() {
  timeout 300 /usr/lib/wine/wine64 '/mnt/Program Files/nodejs/node.exe' "${@:2}" </tmp/empty >"$1" 2>&1
}

# shellcheck disable=SC2329 # xargs calls it.
run_test() {
  local log="/tmp/${1//\//-}.tap" start=$SECONDS
  if windows_node "$log" "$1" && grep -qE '^1\.\.[0-9]+' "$log"; then
    echo "ok $1 ($((SECONDS - start)) s)"
  else
    echo "not ok $1"$'\n'"$(grep -vE '^\s*(ok |# Subtest|1\.\.|$)' "$log")"
    return 1
  fi
}
export -f windows_node run_test

mkdir "$WINEPREFIX"
/usr/lib/wine/wineserver64 --persistent
/usr/lib/wine/wine64 wineboot --init </tmp/empty >/tmp/boot.log 2>&1 || { cat /tmp/boot.log && exit 1; }
# shellcheck disable=SC2016
windows_node /tmp/about.log -p '`Node ${process.version} on ${process.platform}, in ${process.cwd()}, for ${os.homedir()}`'
cat /tmp/about.log
windows_node /tmp/build.log scripts/build.js --tests || { cat /tmp/build.log && exit 1; }

for suite in "$@"; do
  find build/test -path "build/test/$suite*" -name '*.test.js' | grep . || { echo "No test starts with $suite" >&2 && exit 1; }
done >/tmp/files
status=0
# shellcheck disable=SC2016
xargs -a /tmp/files -n 1 -P 2 bash -c 'run_test "$0"' || status=1

grep -hE '^\s*ok .*# SKIP' /tmp/*.tap | sed -E 's/^\s*ok [0-9]+ -?/skipped:/' || true
count() { cat /tmp/*.tap | grep -E "^\s*$1 [0-9]+" | grep -cvE '# (time=|SKIP)' || true; }
echo "On Windows Node, in $(wc -l </tmp/files) files: $(count ok) assertions passed, $(count 'not ok') failed."
exit "$status"
