/* End-to-end examples of `generate`, as data. */
#pragma once

#include "db/db.h"
#include "support/cli.h"

typedef struct {
    const char *name;
    const char *schema;
    const char *config;           /* dbassay.yaml, or NULL */
    const char *arguments;        /* or NULL */
    const char *query, *expected; /* on the filled database, as query_text gives it */
    int status;
    const char *message; /* part of standard error, or NULL */
} Scenario;

/* Fills the database at `url`, which has the scenario's schema, and checks the result. */
void scenario_check(const Scenario *scenario, const char *url);

/* The same on a new SQLite file, whose keys and checks must then hold. */
void scenario_check_sqlite(const Scenario *scenario);

/* A new SQLite file in the CLI's folder, in which `sql` has run. Returns its path. */
const char *sqlite_file_with(Cli *cli, const char *name, const char *sql);

void assert_query_at(const char *url, const char *sql, const char *expected);
