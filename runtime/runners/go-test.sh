#!/bin/sh
# What `go test -exec` starts: runs each test of one package's program by itself, and marks it.
# Arguments: the folder that names are relative to, the program, and the program's own.
set -u
package=$(realpath --relative-to="$1" .)
program=$2
shift 2

pattern=.
for argument; do
    case $argument in -test.run=*) pattern=${argument#*=} ;; esac
done
subtests=${pattern#"${pattern%%/*}"}

mark() {
    printf '%s %s %s\n' "$1" $$ "$2" >>"$DBASSAY_MARKS"
}

mark end ""
listing=$("$program" "-test.list=${pattern%%/*}") || exec "$program" "$@"
tests=$(printf '%s\n' "$listing" | grep -E '^(Test|Example|Fuzz)[^ ]*$')
chosen=${DBASSAY_ORDER:-${DBASSAY_TESTS-}}
if [ -n "$chosen" ]; then
    named=$(while IFS= read -r name; do
        case $name in "$package:"*) printf '%s\n' "$tests" | grep -Fx -- "${name#"$package:"}" ;; esac
    done <"$chosen")
    others=${DBASSAY_ORDER:+$(printf '%s\n' "$tests" | grep -Fxv -- "$named")}
    tests="$others $named"
fi

status=0
for test in $tests; do
    if [ -n "${DBASSAY_SKIP-}" ] && grep -Fxq -- "$package:$test" "$DBASSAY_SKIP"; then
        continue
    fi
    mark begin "$package:$test"
    if DBASSAY_TEST="$package:$test" "$program" "$@" "-test.run=^$test\$$subtests"; then
        mark end passed
    else
        status=1
        mark end failed
    fi
done
exit $status
