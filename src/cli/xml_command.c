#include "base/runtime.h"
#include "cli/xml_run.h"

static ExitStatus run_generate(const Settings *settings, GError **error)
{
    return FROM_MODULE("xml", xml_run_generate)(settings, error);
}

static ExitStatus run_mutate(const Settings *settings, GError **error)
{
    return FROM_MODULE("xml", xml_run_mutate)(settings, error);
}

const Command xml_generate_command = {
    .name = "xml generate",
    .operands = "SCHEMA",
    .summary = "Make valid XML messages that cover a DTD or an XML Schema",
    .description =
        "Makes messages that together cover every choice, optional part, repetition bound and enumeration.\n"
        "SCHEMA is a DTD, an XML Schema, or a specification in YAML that adds constraints to one.",
    .examples = (const char *const[]){"pain.001.001.03.xsd --count 1000 -o messages", "all.xsd --root epp",
                                      "sign-on.yaml --db app.db -o messages", NULL},
    .option_sets = OPTIONS_XML,
    .other_options = (const char *const[]){"db", "now", "seed", "jobs", "json", NULL},
    .run = run_generate,
};

const Command xml_mutate_command = {
    .name = "xml mutate",
    .operands = "SCHEMA [MESSAGE...] [--url URL | -- COMMAND...]",
    .summary = "Find the constraints that an XML service does not enforce",
    .description =
        "Makes mutants of valid messages, each of which breaks one constraint. With a target, sends them, "
        "and\n"
        "shows those that it answers as it does the original. A service behind --url writes what it writes;\n"
        "a COMMAND reads each message from its standard input, and gets a pristine copy of the database.",
    .examples = (const char *const[]){"order.xsd order.xml -o mutants",
                                      "xmlrpc.dtd call.xml --url http://localhost:9001/RPC2",
                                      "sign-on.yaml request.xml --db app.db -- ./service.py", NULL},
    .takes_command = true,
    .option_sets = OPTIONS_XML | OPTIONS_XML_TARGET | OPTIONS_DATABASE | OPTIONS_STATE | OPTIONS_GATE,
    .other_options = (const char *const[]){"schema", "env", "timeout", "mask", "seed", "jobs", "json", NULL},
    .run = run_mutate,
};
