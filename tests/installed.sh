#!/usr/bin/env bash
# Runs every command of an installed dbassay, on copies of its own examples. Usage: installed.sh PREFIX
set -euo pipefail
prefix=$(realpath "$1")
PATH=$prefix/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$prefix/share/doc/dbassay/examples/." "$scratch"

# expect STATUS PATTERN COMMAND...
expect() {
    local status=0 output
    output=$("${@:3}" 2>&1) || status=$?
    [[ $status == "$1" ]] && grep -Eq -- "$2" <<<"$output" && return
    printf '%s\n%s: wanted status %s and "%s"; its status was %s\n' "$output" "${*:3}" "$1" "$2" "$status" >&2
    exit 1
}

cd "$scratch/phone"
dbassay-cc -o phone phone.c -lsqlite3
expect 0 'schema: schema.sql' dbassay init schema.sql -o -
expect 0 Wrote dbassay generate
expect 0 Covered dbassay generate --cover queries.sql --db covered.db
expect 0 ' 0 broken' dbassay check
expect 1 customer dbassay diff phone.db covered.db
expect 0 'Parameter sets' dbassay inputs queries.sql
expect 0 Reached dbassay explore --time 2 -- ./phone ann voicemail
for shard in 1 2; do
    expect 0 'C coverage' dbassay test --shard $shard/2
done
expect 0 'SQL coverage: [1-9]' dbassay merge .dbassay/run-*-of-2.db
expect 0 'Mutation score: [1-9]' dbassay mutate --sample 12
expect 0 optimal dbassay reduce
dbassay prioritize >order.txt 2>/dev/null
expect 0 CEu dbassay score order.txt
expect 0 'route\(\);' dbassay report --html -

cd "$scratch/sign-on"
sqlite3 users.db <schema.sql
expect 0 '<SIGNON_REQUEST' dbassay xml generate sign-on.yaml --db users.db
expect 1 '2 survived' dbassay xml mutate sign-on.yaml request.xml --db users.db -- ./service.py

cd "$scratch"
query='SELECT id FROM t WHERE n > 5'
echo 'CREATE TABLE t (id INT PRIMARY KEY, n INT)' >t.sql
echo "- {name: reads, sql: $query}" >t.yaml
for engine in postgres mariadb; do
    expect 0 'SQL coverage: [1-9]' dbassay test t.yaml --schema t.sql --engine $engine
done

cat >test_t.py <<END
import sqlite3, unittest
class T(unittest.TestCase):
    def test_a(self): sqlite3.connect("t.db").execute("$query").fetchall()
    def test_b(self): pass
END
cat >t_test.rb <<END
require "minitest/autorun"
require "sqlite3"
class T < Minitest::Test
  def test_a = SQLite3::Database.new("t.db").execute("$query")
  def test_b; end
end
END
printf 'add_test(a sqlite3 t.db "%s")\nadd_test(b true)\n' "$query" >CTestTestfile.cmake
expect 0 Wrote dbassay generate t.sql --db t.db
for runner in '/usr/bin/python3 -m pytest test_t.py' '/usr/bin/python3 -m unittest test_t' 'ruby t_test.rb' ctest; do
    read -r -a command <<<"$runner"
    expect 0 '^2 passed \(' dbassay test --db t.db -- "${command[@]}"
done

for file in man/man1/dbassay{,-cc,-xml-mutate}.1.gz bash-completion/completions/dbassay \
    zsh/site-functions/_dbassay fish/vendor_completions.d/dbassay.fish; do
    expect 0 dbassay zcat -f "$prefix/share/$file"
done
echo "Every command works from $prefix."
