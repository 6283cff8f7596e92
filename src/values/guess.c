/* Tells a column's kind from its name, its table's name and its type. */
#include "values/kinds.h"

#include "db/names.h"
#include "values/drawer.h"

enum { LONGEST_NAME = 63, SHORTEST_ENDING = 5 };

/* A name's letters and digits, in lower case. */
typedef struct {
    char text[LONGEST_NAME + 1];
    size_t length;
    uint64_t starts; /* a bit for each position at which a word starts */
} Name;

typedef struct Entry Entry;
struct Entry {
    const Kind *kind;
    char mark; /* as in Kind's keywords, or 0 */
    Entry *next;
};

typedef struct {
    Arena arena;
    GHashTable *keywords, *subjects;
} Index;

static void index_words(Index *index, GHashTable *table, const Kind *kind, const char *words)
{
    while (words && *words) {
        char mark = g_ascii_isalnum(*words) ? '\0' : *words++;
        size_t length = strcspn(words, " ");
        char *word = arena_strndup(&index->arena, words, length);
        Entry *entry = arena_new(&index->arena, Entry, 1);
        if (!mark && length >= SHORTEST_ENDING)
            mark = '*';
        *entry = (Entry){kind, mark, g_hash_table_lookup(table, word)};
        g_hash_table_insert(table, word, entry);
        words += length + (words[length] == ' ');
    }
}

static const Index *get_index(void)
{
    static Index index;
    static gsize built;
    if (g_once_init_enter(&built)) {
        index.keywords = g_hash_table_new(g_str_hash, g_str_equal);
        index.subjects = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = kind_count; i-- > 0;) {
            index_words(&index, index.keywords, &kinds[i], kinds[i].keywords);
            index_words(&index, index.subjects, &kinds[i], kinds[i].subjects);
        }
        g_once_init_leave(&built, 1);
    }
    return &index;
}

/* Only the end of a long name is kept, since that says the most. */
static Name split_name(const char *text)
{
    Name name = {0};
    size_t length = strlen(text);
    char before = ' ';
    for (const char *at = text + (length - MIN(length, LONGEST_NAME)); *at; before = *at++) {
        if (!g_ascii_isalnum(*at))
            continue;
        if (!g_ascii_isalnum(before) || g_ascii_isdigit(*at) != g_ascii_isdigit(before) ||
            (g_ascii_isupper(*at) && (g_ascii_islower(before) || g_ascii_islower(at[1]))))
            name.starts |= UINT64_C(1) << name.length;
        name.text[name.length++] = g_ascii_tolower(*at);
    }
    return name;
}

static void cut_name(Name *name, size_t length)
{
    name->text[name->length = length] = '\0';
    name->starts &= (UINT64_C(1) << length) - 1;
}

static size_t last_word(const Name *name)
{
    return name->starts ? (size_t)(63 - __builtin_clzll(name->starts)) : 0;
}

bool name_ends_with(const char *text, const char *words)
{
    Name name = split_name(text);
    return word_is_in(name.text + last_word(&name), words);
}

static Name singular(const char *text)
{
    Name name = split_name(text);
    if (name.length < 4)
        return name;
    if (g_str_has_suffix(name.text, "ies") && !g_str_has_suffix(name.text, "movies")) {
        cut_name(&name, name.length - 2);
        name.text[name.length - 1] = 'y';
    } else if (g_str_has_suffix(name.text, "ches") || g_str_has_suffix(name.text, "sses")) {
        cut_name(&name, name.length - 2);
    } else if (name.text[name.length - 1] == 's' && !strchr("su", name.text[name.length - 2])) {
        cut_name(&name, name.length - 1);
    }
    return name;
}

static Name subject_of(const DbTable *table)
{
    return singular(table ? table->name : "");
}

static bool is_temporal(const SqlType *type)
{
    return type->kind == SQL_TYPE_DATE || type->kind == SQL_TYPE_TIMESTAMP || type->kind == SQL_TYPE_TIME;
}

static bool is_numeric(const SqlType *type)
{
    return type->kind == SQL_TYPE_INTEGER || type->kind == SQL_TYPE_DECIMAL || type->kind == SQL_TYPE_FLOAT;
}

bool kind_suits(const Kind *kind, const SqlType *type)
{
    if (type->kind == SQL_TYPE_ARRAY)
        return kind_suits(kind, type->element);
    if (is_temporal(type))
        return kind->traits & KIND_MOMENT;
    if (type->kind == SQL_TYPE_BOOLEAN)
        return kind->traits & KIND_FLAG;
    if (is_numeric(type))
        return kind->low || kind->high;
    return true;
}

typedef struct {
    const SqlType *type;
    unsigned traits; /* that the kind must have */
    bool passed;     /* words at the name's end have been passed over */
} Wish;

static bool grants(const Entry *entry, const Wish *wish, bool starts_word)
{
    const Kind *kind = entry->kind;
    if (!(starts_word || entry->mark == '*') || !kind_suits(kind, wish->type))
        return false;
    if (wish->traits)
        return kind->traits & wish->traits;
    return entry->mark != '?' &&
           !(wish->passed && (entry->mark == '=' || kind->traits & (KIND_MOMENT | KIND_FLAG)));
}

/* The kind whose keyword is the longest ending of the name. Cuts that off the name. */
static const Kind *match_end(GHashTable *table, Name *name, const Wish *wish)
{
    for (size_t at = 0; at < name->length; at++)
        for (const Entry *entry = g_hash_table_lookup(table, name->text + at); entry; entry = entry->next)
            if (grants(entry, wish, name->starts >> at & 1)) {
                cut_name(name, at);
                return entry->kind;
            }
    return NULL;
}

/* Like match_end, but passes over last words that mean nothing, as in price_usd. */
static const Kind *match(Name *name, const SqlType *type, unsigned traits)
{
    for (Wish wish = {type, traits, false}; name->length;
         cut_name(name, last_word(name)), wish.passed = true) {
        const Kind *kind = match_end(get_index()->keywords, name, &wish);
        if (kind)
            return kind;
    }
    return NULL;
}

static bool is(const Kind *kind, const char *name)
{
    return strcmp(kind->name, name) == 0;
}

/* Of several stages the latest wins: last_order_date is not a start. */
static const Kind *guess_moment(Name name, const SqlType *type)
{
    const Kind *any = kind_named("moment"), *best = any, *kind;
    while ((kind = match(&name, type, KIND_MOMENT)))
        if (kind != any && (best == any || kind > best))
            best = kind;
    return best;
}

static const Kind *guess_flag(Name name, const SqlType *type)
{
    const Kind *kind;
    while ((kind = match(&name, type, KIND_FLAG)))
        if (!is(kind, "flag"))
            return kind;
    return kind_named("flag");
}

static bool asks_question(Name name)
{
    for (cut_name(&name, last_word(&name)); name.length; cut_name(&name, last_word(&name)))
        if (name_ends_with(name.text + last_word(&name), " is has can should allow enable "))
            return true;
    return false;
}

/* `owner` is what came before "name": customer_name says whose it is, and name or c_name leaves it to the
 * table. */
static const Kind *guess_name(const DbTable *table, Name owner, const SqlType *type)
{
    if (owner.length <= 2)
        owner = subject_of(table);
    const Kind *kind = match_end(get_index()->subjects, &owner, &(Wish){.type = type});
    return kind ? kind : kind_named("name");
}

static bool has_address(const DbTable *table)
{
    for (size_t i = 0; table && i < table->column_count; i++)
        if (name_ends_with(table->columns[i].name, " city zip zipcode postcode postalcode country street "))
            return true;
    return false;
}

static const Kind *guess_status(const DbTable *table, const char *column, const SqlType *type)
{
    if (!is_numeric(type) && name_ends_with(column, " state billingstate shippingstate ") &&
        has_address(table))
        return kind_named("region");
    Name subject = subject_of(table);
    g_autofree char *longer = g_strconcat(subject.text + last_word(&subject), "_status", NULL);
    Name name = split_name(longer);
    return match(&name, type, 0);
}

static const Kind *guess_by_type(const SqlType *type)
{
    if (is_numeric(type))
        return kind_named("number");
    if (type->kind == SQL_TYPE_BINARY)
        return kind_named("bytes");
    if (type->padded && type->length <= 16)
        return kind_named("code");
    if (type->padded && (type->length == 32 || type->length == 40 || type->length == 64))
        return kind_named("hash");
    return kind_named(type->length == 36 ? "uuid" : type->length > 255 ? "sentence" : "word");
}

const Kind *kind_guess(const DbTable *table, const char *column, const SqlType *type)
{
    bool is_array = type->kind == SQL_TYPE_ARRAY;
    Name name = is_array ? singular(column) : split_name(column), rest = name;
    type = is_array ? type->element : type;
    if (type->kind == SQL_TYPE_JSON || type->kind == SQL_TYPE_UUID)
        return kind_named(type->kind == SQL_TYPE_JSON ? "json" : "uuid");
    if (is_temporal(type))
        return guess_moment(name, type);
    if (type->kind == SQL_TYPE_BOOLEAN || asks_question(name))
        return guess_flag(name, type);
    const Kind *kind = match(&rest, type, 0);
    if (!kind)
        return guess_by_type(type);
    if (kind->traits & KIND_MOMENT)
        return guess_moment(name, type);
    if (kind->traits & KIND_FLAG)
        return guess_flag(name, type);
    if (is(kind, "duration") && name_ends_with(column, " ms millis ") &&
        !is(guess_moment(rest, type), "moment"))
        return guess_moment(rest, type);
    if (is(kind, "name") && g_str_has_suffix(name.text, "name"))
        return guess_name(table, rest, type);
    if (is(kind, "status"))
        return guess_status(table, column, type);
    /* Django keeps a UUID in char(32) where the engine has no type for it. */
    if (is(kind, "code") &&
        (type->length == 36 || ((!type->length || type->length == 32) && name_ends_with(column, " id "))))
        return kind_named("uuid");
    return is(kind, "color") && type->length == 7 ? kind_named("hex_color") : kind;
}

const Kind *kind_named(const char *name)
{
    for (size_t i = 0; i < kind_count; i++)
        if (kinds[i].name[0] == name[0] && is(&kinds[i], name))
            return &kinds[i];
    return NULL;
}

const char *values_guess_kind(const DbTable *table, const DbColumn *column)
{
    return kind_guess(table, column->name, &column->type)->name;
}

const char **values_kind_names(Arena *arena)
{
    const char **names = arena_new(arena, const char *, kind_count + 1);
    for (size_t i = 0; i < kind_count; i++)
        names[i] = kinds[i].name;
    return names;
}
