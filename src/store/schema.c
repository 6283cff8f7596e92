#include "store/schema.h"

const char store_schema[] =
    "CREATE TABLE run (folder TEXT, engine TEXT, shard INTEGER, shard_count INTEGER, seconds REAL);"
    "CREATE TABLE argument (id INTEGER PRIMARY KEY, text TEXT NOT NULL);"

    "CREATE TABLE test (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, file TEXT, line INTEGER,"
    "  outcome TEXT NOT NULL, cost REAL NOT NULL, message TEXT, diff TEXT, is_fixture INTEGER NOT NULL);"

    "CREATE TABLE requirement (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,"
    "  description TEXT, file TEXT, line INTEGER);"

    /* store/coverage.c packs the ids. */
    "CREATE TABLE coverage (test INTEGER PRIMARY KEY REFERENCES test, requirements BLOB NOT NULL);"

    "CREATE TABLE mention (kind INTEGER, name TEXT, text TEXT, PRIMARY KEY (kind, name, text)) WITHOUT ROWID;"

    "CREATE TABLE finding (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,"
    "  message TEXT NOT NULL, detail TEXT, file TEXT, line INTEGER, test INTEGER REFERENCES test);";
