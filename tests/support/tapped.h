/* A proxy before a private copy, for a test that is the client itself. Each function fails the test on an
 * error. */
#pragma once

#include "db/copy.h"
#include "support/test.h"
#include "tap/tap.h"

#define TAPPED_ORDERS                                                                                        \
    "CREATE TABLE orders (id int PRIMARY KEY, total int NOT NULL, note text);"                               \
    "INSERT INTO orders VALUES (1, 5, NULL), (2, 50, 'rush');"

typedef struct {
    char *url;
    DbUrl *original;
    DbPristine *pristine;
    DbCopy *copy;
    TapLog *log;
    Tap *tap;
} Tapped;

Tapped *tapped_new(char *url); /* takes the URL */
void tapped_free(Tapped *tapped);

/* Starts a run with a new log on a reset copy. */
const DbUrl *tapped_begin(Tapped *tapped, TapMode mode);

/* Ends the run. Gives the number of covered rules of the statements whose normal text holds `part`. */
int tapped_covered(Tapped *tapped, const char *part);

/* During a run with TAP_MUTANTS, swaps in the first mutant seen so far whose change holds `after`. */
void tapped_mutate(Tapped *tapped, const char *after);

/* A client, which writes down all that it sees. */
typedef void (*TappedClient)(const DbUrl *address, GString *seen);

/* Runs it on the copy itself, then with rules through the tap. Gives what it saw; the caller frees it. */
char *assert_same_through_tap(Tapped *tapped, TappedClient client);

/* Runs a shell script under `dbassay test --db`. Its output must hold `expected`, and have a warning of a
 * bypass just if `is_bypass`. */
void assert_suite(const Tapped *tapped, const char *script, const char *expected, bool is_bypass);
