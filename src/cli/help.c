#include "cli/manual.h"
#include "cli/terminal.h"

void help_print_overview(FILE *out)
{
    fputs("dbassay tests database applications on SQLite, PostgreSQL, MySQL and MariaDB.\n\n", out);
    terminal_print(out, STYLE_HEADING, "Usage:");
    fputs(" dbassay COMMAND [OPTION...]\n\n", out);
    terminal_print(out, STYLE_HEADING, "Commands:\n");
    for (const Command *const *command = commands; *command; command++)
        fprintf(out, "  %-14s%s\n", (*command)->name, (*command)->summary);
    fputs("\n\"dbassay COMMAND --help\" lists a command's options, and \"dbassay --version\" the version.\n"
          "Exit status: " EXIT_STATUS_HELP "\n",
          out);
}

static const char *heading(OptionSet set)
{
    return set == OPTIONS_DATABASE ? "Database" : set == OPTIONS_COMMON ? "General" : "Options";
}

void help_print_command(FILE *out, const Command *command)
{
    terminal_print(out, STYLE_HEADING, "Usage:");
    fprintf(out, " dbassay %s [OPTION...]%s%s\n\n%s\n", command->name, *command->operands ? " " : "",
            command->operands, command->description);
    g_autoptr(GPtrArray) list = command_options(command);
    const char *shown = "";
    FOR_EACH(const Option, option, list) {
        if (!g_str_equal(heading(option->set), shown))
            terminal_print(out, STYLE_HEADING, "\n%s:\n", heading(option->set));
        shown = heading(option->set);
        g_autofree char *letter = option->letter ? g_strdup_printf("-%c,", option->letter) : g_strdup("");
        g_autofree char *form = g_strjoin(" ", option->name, option->argument, NULL);
        fprintf(out, "  %3s --%-16s %s\n", letter, form, option->help);
    }
    terminal_print(out, STYLE_HEADING, "\nExamples:\n");
    for (const char *const *example = command->examples; *example; example++)
        fprintf(out, "  dbassay %s %s\n", command->name, *example);
}
