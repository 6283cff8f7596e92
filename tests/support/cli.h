/* Runs the built program in a temporary folder. Each function fails the test on an error. */
#pragma once

#include "base/process.h"
#include "support/test.h"

typedef struct Cli Cli;

Cli *cli_new(void);
void cli_free(Cli *cli); /* removes the folder */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cli, cli_free)

/* `name` is relative to the folder. What these return lasts until cli_free. */
const char *cli_path(Cli *cli, const char *name);
const char *cli_read(Cli *cli, const char *name);
bool cli_exists(Cli *cli, const char *name);
void cli_write(Cli *cli, const char *name, const char *text); /* makes its folders too */

void cli_set_variable(Cli *cli, const char *assignment); /* "NAME=value", for all later runs */
void cli_set_input(Cli *cli, const char *text);          /* for the next run */

/* Runs dbassay, and fails the test unless it exits with `status`. The arguments are split as a shell would,
 * with no expansion. The result lasts until cli_free. */
const ProcessResult *cli_run(Cli *cli, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
