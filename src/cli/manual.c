#include "cli/manual.h"

#include "base/error.h"

#include <errno.h>

/* Appends a line of text that roff takes as it is. */
static void append_text(GString *out, const char *text)
{
    g_autoptr(GString) safe = g_string_new(text);
    g_string_replace(safe, "\\", "\\e", 0);
    g_string_replace(safe, "-", "\\-", 0);
    g_string_replace(safe, "'", "\\(aq", 0);
    g_string_replace(safe, "\n", " ", 0);
    g_string_append_printf(out, "%s%s\n", *text == '.' ? "\\&" : "", g_strchomp(safe->str));
}

static char *page_name(const Command *command)
{
    return g_strdelimit(g_strjoin(" ", "dbassay", command ? command->name : NULL, NULL), " ", '-');
}

static void append_head(GString *out, const char *name, const char *summary, const char *usage)
{
    g_autofree char *title = g_ascii_strup(name, -1), *line = g_strdup_printf("%s - %s", name, summary);
    g_string_append_printf(out, ".TH %s 1 \"\" \"dbassay " DBASSAY_VERSION "\"\n.nh\n.ad l\n.SH NAME\n",
                           title);
    append_text(out, line);
    append_text(g_string_append(out, ".SH SYNOPSIS\n.B dbassay\n"), usage);
}

static void append_option(GString *out, const Option *option)
{
    g_autofree char *letter = option->letter ? g_strdup_printf("-%c, ", option->letter) : g_strdup("");
    g_autofree char *form =
        g_strconcat(letter, "--", option->name, option->argument ? " " : NULL, option->argument, NULL);
    append_text(g_string_append(out, ".TP\n.B\n"), form);
    append_text(out, option->help);
}

static void append_command(GString *out, const char *name, const Command *command)
{
    g_autofree char *usage = g_strjoin(" ", command->name, "[OPTION...]", command->operands, NULL);
    append_head(out, name, command->summary, usage);
    append_text(g_string_append(out, ".SH DESCRIPTION\n"), command->description);
    g_string_append(out, ".SH OPTIONS\n");
    g_autoptr(GPtrArray) list = command_options(command);
    FOR_EACH(const Option, option, list)
        append_option(out, option);
    g_string_append(out, ".SH EXAMPLES\n.nf\n");
    for (const char *const *example = command->examples; *example; example++) {
        g_autofree char *line = g_strjoin(" ", "dbassay", command->name, *example, NULL);
        append_text(out, line);
    }
    g_string_append(out, ".fi\n.SH SEE ALSO\n.BR dbassay (1)\n");
}

static void append_overview(GString *out, const char *name)
{
    append_head(out, name, "test database applications on SQLite, PostgreSQL, MySQL and MariaDB",
                "COMMAND [OPTION...]");
    g_string_append(out, ".SH COMMANDS\n");
    for (const Command *const *command = commands; *command; command++) {
        g_autofree char *page = page_name(*command);
        g_string_append_printf(out, ".TP\n.BR %s (1)\n", page);
        append_text(out, (*command)->summary);
    }
    g_string_append(out, ".SH OPTIONS\nEach stands in place of a command.\n");
    append_option(out, &program_options[OPTION_HELP]);
    append_option(out, &program_options[OPTION_VERSION]);
    append_option(out,
                  &(Option){"completions", "SHELL", .help = "Print the completions for bash, zsh or fish"});
    append_option(out, &(Option){"man-pages", "DIR", .help = "Write these pages"});
    g_string_append(out, ".SH FILES\n.TP\n.I dbassay.yaml\nSettings, which options override.\n"
                         ".TP\n.I .dbassay/run.db\nThe recorded run.\n"
                         ".TP\n.I PREFIX/share/doc/dbassay\nThe guides and examples.\n"
                         ".SH EXIT STATUS\n" EXIT_STATUS_HELP "\n");
}

static bool write_page(const char *folder, const Command *command, GError **error)
{
    g_autofree char *name = page_name(command), *path = g_strdup_printf("%s/%s.1", folder, name);
    g_autoptr(GString) page = g_string_new(NULL);
    if (command)
        append_command(page, name, command);
    else
        append_overview(page, name);
    return g_file_set_contents(path, page->str, -1, error);
}

bool manual_write(const char *folder, GError **error)
{
    if (!folder || !*folder)
        return error_set(error, ERROR_INPUT, "--man-pages needs a value: DIR");
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_set(error, ERROR_FAILURE, "cannot create %s: %s", folder, g_strerror(errno));
    for (const Command *const *command = commands; *command; command++)
        if (!write_page(folder, *command, error))
            return false;
    return write_page(folder, NULL, error);
}
