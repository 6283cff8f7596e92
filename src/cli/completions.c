/* Each script first finds the command, whose name may have two words, and then offers its options. */
#include "base/error.h"
#include "cli/manual.h"

static bool takes_path(const Option *option)
{
    return option->is_path || g_str_equal(option->name, "db") ||
           g_regex_match_simple("FILE|PATH|DIR|\\.sql", option->argument, 0, 0);
}

static const char *choices_of(const Option *option, Arena *arena)
{
    return option->choices ? arena_own(arena, g_strjoinv(" ", (char **)option->choices), g_free) : "";
}

static const char *quoted(const char *text, Arena *arena)
{
    return arena_own(arena, g_shell_quote(text), g_free);
}

/* The word that is typed before a command's last, or "". */
static const char *group_of(const Command *command, Arena *arena)
{
    const char *space = strchr(command->name, ' ');
    return arena_strndup(arena, command->name, space ? (size_t)(space - command->name) : 0);
}

/* Calls `print` for each word that may be typed, with the one before it, which is "" or a group. */
static void each_word(void (*print)(const char *group, const char *word, const char *summary, Arena *arena),
                      Arena *arena)
{
    const char *last = "";
    for (const Command *const *command = commands; *command; command++) {
        const char *group = group_of(*command, arena);
        if (*group && !g_str_equal(group, last))
            print("", group, arena_printf(arena, "The %s commands", group), arena);
        print(group, (*command)->name + strlen(group) + (*group != 0), (*command)->summary, arena);
        last = group;
    }
    for (int i = OPTION_HELP; i <= OPTION_VERSION; i++)
        print("", arena_printf(arena, "--%s", program_options[i].name), program_options[i].help, arena);
}

static void print_bash_word(const char *group, const char *word, G_GNUC_UNUSED const char *summary,
                            G_GNUC_UNUSED Arena *arena)
{
    printf("    [[ $typed == '%s%s' ]] && words+=' %s'\n", group, *group ? " " : "", word);
}

static void print_bash_command(const Command *command, const GPtrArray *list, Arena *arena)
{
    printf("    '%s '*)\n        [[ $now == -* ]] && words='", command->name);
    FOR_EACH(const Option, option, list)
        printf(" --%s", option->name);
    puts("'\n        case $before in");
    FOR_EACH(const Option, option, list)
        if (option->argument && !takes_path(option))
            printf("        --%s%s) words='%s'; compopt +o default 2>/dev/null ;;\n", option->name,
                   option->letter ? arena_printf(arena, "|-%c", option->letter) : "",
                   choices_of(option, arena));
    puts("        esac ;;");
}

static void print_zsh_word(const char *group, const char *word, const char *summary, Arena *arena)
{
    printf("[[ $typed == '%s%s' ]] && names+=(%s)\n", group, *group ? " " : "",
           quoted(arena_printf(arena, "%s:%s", word, summary), arena));
}

static void print_zsh_command(const Command *command, const GPtrArray *list, Arena *arena)
{
    int words = *group_of(command, arena) ? 2 : 1;
    printf("'%s '*)\n    shift %d words\n    (( CURRENT -= %d ))\n    _arguments -s -S", command->name, words,
           words);
    FOR_EACH(const Option, option, list) {
        g_autoptr(GString) help = g_string_new(option->help);
        g_string_replace(help, "]", "\\]", 0);
        const char *action = !option->argument    ? NULL
                             : option->choices    ? arena_printf(arena, "(%s)", choices_of(option, arena))
                             : takes_path(option) ? "_files"
                                                  : " ";
        const char *rest = action ? arena_printf(arena, "[%s]:%s:%s", help->str, option->argument, action)
                                  : arena_printf(arena, "[%s]", help->str);
        const char *repeats = option->is_list ? "*" : "";
        printf(" \\\n        '%s--%s%s'%s", repeats, option->name, action ? "=" : "", quoted(rest, arena));
        if (option->letter)
            printf(" '%s-%c%s'%s", repeats, option->letter, action ? "+" : "", quoted(rest, arena));
    }
    puts(" \\\n        '*:file:_files' ;;");
}

static void print_fish_word(const char *group, const char *word, const char *summary, Arena *arena)
{
    printf("complete -c dbassay -f -n '__dbassay_typed \"%s%s\"' -a %s -d %s\n", group, *group ? " " : "",
           word, quoted(summary, arena));
}

static void print_fish_command(const Command *command, const GPtrArray *list, Arena *arena)
{
    FOR_EACH(const Option, option, list) {
        printf("complete -c dbassay -n '__dbassay_typed \"%s *\"' -l %s -d %s", command->name, option->name,
               quoted(option->help, arena));
        if (option->letter)
            printf(" -s %c", option->letter);
        if (option->argument && takes_path(option))
            fputs(" -r", stdout);
        else if (option->argument)
            printf(" -x -a '%s'", choices_of(option, arena));
        putchar('\n');
    }
}

/* `typed` is the words before the cursor, after the program's name, each followed by a space. */
static const struct {
    const char *head;
    void (*word)(const char *group, const char *word, const char *summary, Arena *arena);
    const char *middle;
    void (*command)(const Command *command, const GPtrArray *list, Arena *arena);
    const char *tail;
} shells[] = {
    {"_dbassay() {\n"
     "    local now=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} typed='' words='' word\n"
     "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do typed+=\"$word \"; done\n"
     "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}\n"
     "    [[ $now == = ]] && now=''\n",
     print_bash_word, "    case $typed in\n    *' -- '*) ;;\n", print_bash_command,
     "    esac\n    COMPREPLY=($(compgen -W \"$words\" -- \"$now\"))\n}\n"
     "complete -o default -F _dbassay dbassay\n"},
    {"#compdef dbassay\nlocal typed='' word\nlocal -a names\n"
     "(( CURRENT > 2 )) && for word in ${words[2,CURRENT-1]}; do typed+=\"$word \"; done\n",
     print_zsh_word, "case $typed in\n", print_zsh_command, "*) _describe command names ;;\nesac\n"},
    {"function __dbassay_typed\n    set -l words (commandline -opc)\n    set -e words[1]\n"
     "    set -l typed (string join '' -- '' $words' ')\n    string match -q -- $argv[1] \"$typed\"\nend\n",
     print_fish_word, "", print_fish_command, ""},
};

bool completions_print(const char *shell, GError **error)
{
    int index = option_parse_choice(shell ? shell : "", (const char *[]){"bash", "zsh", "fish", NULL}, error);
    if (index < 0)
        return false;
    g_auto(Arena) arena = {0};
    fputs(shells[index].head, stdout);
    each_word(shells[index].word, &arena);
    fputs(shells[index].middle, stdout);
    for (const Command *const *command = commands; *command; command++) {
        g_autoptr(GPtrArray) list = command_options(*command);
        shells[index].command(*command, list, &arena);
    }
    fputs(shells[index].tail, stdout);
    return true;
}
