#include "xml/spec.h"

#include "base/text.h"
#include "config/yaml.h"
#include "sql/format.h"

#include <libxml/xpathInternals.h>

/* How XML-RPC, SOAP, EPP, SAML and ISO 20022 refuse, and many others. */
#define USUAL_REFUSALS                                                                                       \
    "/methodResponse/fault | /Envelope/Body/Fault | /epp/response/result[@code >= 2000] | "                  \
    "/*/Status/StatusCode[@Value][not(contains(@Value, ':Success'))] | //GrpSts[. = 'RJCT'] | "              \
    "(/* | /*/*)[self::error or self::Error or self::ERROR][@* or normalize-space() or not(parent::*)]"

static xmlXPathCompExpr *compile(XmlSpec *spec, const char *text)
{
    xmlXPathCompExpr *path = xmlXPathCompile(BAD_CAST text);
    return path ? arena_own(&spec->arena, path, (GDestroyNotify)xmlXPathFreeCompExpr) : NULL;
}

/* An element's name without a prefix matches in any namespace, which XPath 1.0 cannot say briefly. */
static xmlXPathCompExpr *compile_loosely(XmlSpec *spec, const char *text)
{
    g_autoptr(GRegex) names =
        g_regex_new("(?:'[^']*'|\"[^\"]*\"|(?<=\\s)(?:and|or|div|mod)(?=\\s))(*SKIP)(*F)|"
                    "(?<![\\w@$.-])(?<![^:]:)(?<!attribute::)[^\\W\\d][\\w.-]*+(?!\\s*\\(|:)",
                    0, 0, NULL);
    g_autofree char *loose = g_regex_replace(names, text, -1, 0, "*[local-name()='\\0']", 0, NULL);
    return compile(spec, loose);
}

static xmlXPathCompExpr *read_path(XmlSpec *spec, const YamlNode *node, GError **error)
{
    const char *text = yaml_text(node, &spec->arena, error);
    const XmlComplaints *complaints = xml_listen(false);
    xmlXPathCompExpr *path = text ? compile_loosely(spec, text) : NULL;
    g_autoptr(GRegex) prefixes =
        g_regex_new("(?:'[^']*'|\"[^\"]*\")(*SKIP)(*F)|[\\w.-]+(?=:[^:])", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(prefixes, path ? text : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *prefix = g_match_info_fetch(match, 0);
        if (!xmlXPathNsLookup(spec->context, BAD_CAST prefix) &&
            !yaml_fail(node, error, "the prefix \"%s\" is unknown; bind it under namespaces", prefix))
            return NULL;
    }
    if (text && !path)
        yaml_fail(node, error, "\"%s\" is not XPath 1.0: %s", text, complaints->first);
    return path;
}

static bool read_selection(XmlSpec *spec, const YamlNode *map, XmlSelection *selection, GError **error)
{
    const YamlNode *at = yaml_get(map, "at"), *fields = yaml_get(map, "fields");
    if (!at)
        return yaml_fail(map, error, "\"at\" is missing: an XPath for the elements or attributes");
    selection->fields = arena_list(&spec->arena);
    for (size_t i = 0; fields && i < yaml_list_length(fields); i++) {
        g_ptr_array_add(selection->fields, read_path(spec, yaml_list_item(fields, i), error));
        if (!selection->fields->pdata[i])
            return false;
    }
    if (!selection->fields->len)
        g_ptr_array_add(selection->fields, compile(spec, "."));
    return (selection->at = read_path(spec, at, error));
}

/* Relative to the specification. */
static const char *read_file_name(XmlSpec *spec, const YamlNode *node, GError **error)
{
    const char *name = yaml_text(node, &spec->arena, error);
    g_autofree char *folder = g_path_get_dirname(node->file);
    return !name || g_path_is_absolute(name) || g_str_equal(folder, ".")
               ? name
               : arena_own(&spec->arena, g_build_filename(folder, name, NULL), g_free);
}

static void add_member(XmlSpec *spec, XmlRule *rule, const char **values)
{
    if (g_hash_table_add(rule->members, (void *)xml_key_of(values, &spec->arena)))
        g_ptr_array_add(rule->rows, (void *)values);
    g_hash_table_insert(rule->by_value, (void *)xml_value_key_of(values, NULL, &spec->arena), (void *)values);
}

static bool check_width(const XmlRule *rule, size_t width, const YamlNode *node, GError **error)
{
    return width == rule->selection.fields->len ||
           yaml_fail(node, error, "there are %zu values for %u fields", width, rule->selection.fields->len);
}

static bool read_listed(XmlSpec *spec, XmlRule *rule, const YamlNode *list, GError **error)
{
    for (size_t i = 0; i < list->count; i++) {
        size_t width = yaml_list_length(list->items[i]);
        const char **values = arena_new(&spec->arena, const char *, width + 1);
        for (size_t k = 0; k < width; k++)
            if (!(values[k] = yaml_text(yaml_list_item(list->items[i], k), &spec->arena, error)))
                return false;
        if (!check_width(rule, width, list->items[i], error))
            return false;
        add_member(spec, rule, values);
    }
    return list->count > 0 || yaml_fail(list, error, "the list is empty");
}

static bool read_members(XmlSpec *spec, XmlRule *rule, const YamlNode *node, GError **error)
{
    rule->rows = arena_list(&spec->arena);
    rule->by_value = arena_name_map(&spec->arena);
    rule->members = arena_name_map(&spec->arena);
    if (node->kind == YAML_LIST)
        return read_listed(spec, rule, node, error);
    if (node->kind != YAML_MAP || !yaml_get(node, "sql") == !yaml_get(node, "document"))
        return yaml_fail(node, error, "memberOf takes a list, {sql: QUERY} or {document: FILE, at: XPATH}");
    if (yaml_get(node, "sql"))
        return yaml_expect_keys(node, (const char *[]){"sql", NULL}, error) &&
               (rule->sql = yaml_text(yaml_get(node, "sql"), &spec->arena, error));
    const char *path = read_file_name(spec, yaml_get(node, "document"), error);
    if (!path || !yaml_expect_keys(node, (const char *[]){"document", "at", "fields", NULL}, error) ||
        !read_selection(spec, node, &rule->target, error) ||
        !check_width(rule, rule->target.fields->len, node, error))
        return false;
    g_autoptr(xmlDoc) doc = xml_read(path, error);
    if (!doc)
        return yaml_blame(node, error);
    const GPtrArray *tuples = xml_select(spec, &rule->target, doc, NULL, &spec->arena);
    FOR_EACH(const XmlTuple, tuple, tuples)
        if (tuple->key)
            add_member(spec, rule, tuple->values);
    return rule->rows->len > 0 || yaml_fail(node, error, "nothing in %s has those fields", path);
}

static bool read_lengths(XmlRule *rule, const YamlNode *node, GError **error)
{
    g_autofree char *text = node->kind == YAML_LIST && node->count == 2
                                ? g_strconcat(node->items[0]->text, "..", node->items[1]->text, NULL)
                                : g_strdup(node->text);
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    const char *high = *ends ? g_strstrip(ends[ends[1] != NULL]) : "";
    rule->max = INT32_MAX;
    return (*ends &&
            (!*g_strstrip(*ends) || g_ascii_string_to_signed(*ends, 10, 0, INT32_MAX, &rule->min, NULL)) &&
            (!*high || g_ascii_string_to_signed(high, 10, rule->min, INT32_MAX, &rule->max, NULL))) ||
           yaml_fail(node, error, "lenOf takes a length such as 8, or a range such as 3..8");
}

static XmlRule *add_rule(XmlSpec *spec, XmlRule rule)
{
    g_ptr_array_add(spec->rules, arena_copy(&spec->arena, &rule, sizeof rule));
    return spec->rules->pdata[spec->rules->len - 1];
}

static bool read_rule(XmlSpec *spec, const YamlNode *map, GError **error)
{
    /* They begin in the order of XmlRuleKind. */
    static const char *const keys[] = {"memberOf", "lenOf", "unique", "key", "references",
                                       "name",     "at",    "fields", NULL};
    if (!yaml_expect_keys(map, keys, error))
        return false;
    XmlRuleKind kind = RULE_MEMBER;
    int count = 0;
    for (XmlRuleKind other = RULE_MEMBER; other <= RULE_REFERENCE; other++) {
        kind = yaml_get(map, keys[other]) ? other : kind;
        count += yaml_get(map, keys[other]) != NULL;
    }
    if (count != 1)
        return yaml_fail(map, error, "a constraint has one of memberOf, lenOf, unique, key and references");
    const YamlNode *node = yaml_get(map, keys[kind]), *name = yaml_get(map, "name");
    XmlRule *rule = add_rule(spec, (XmlRule){.kind = kind, .origin = yaml_origin(map, &spec->arena)});
    if (!read_selection(spec, map, &rule->selection, error))
        return false;
    rule->of_response = spec->response && strstr(yaml_get(map, "at")->text, spec->response);
    rule->name = name ? arena_printf(&spec->arena, "%s \"%s\"", keys[kind], name->text) : keys[kind];
    if (kind == RULE_MEMBER || kind == RULE_LENGTH)
        return kind == RULE_MEMBER ? read_members(spec, rule, node, error) : read_lengths(rule, node, error);
    if (kind != RULE_REFERENCE)
        return !g_ascii_strcasecmp(node->text, "true") ||
               yaml_fail(node, error, "write %s: true", keys[kind]);
    return yaml_expect_keys(node, (const char *[]){"at", "fields", NULL}, error) &&
           read_selection(spec, node, &rule->target, error) &&
           check_width(rule, rule->target.fields->len, node, error);
}

static XmlSelection select_key(XmlSpec *spec, const XmlKey *key)
{
    XmlSelection selection = {.fields = arena_list(&spec->arena), .home = key->node, .key = key};
    XML_EACH(part, (xmlNode *)key->node)
        if (xml_is(part, "selector"))
            selection.at = compile(spec, xml_attribute(part, "xpath"));
        else if (xml_is(part, "field"))
            g_ptr_array_add(selection.fields, compile(spec, xml_attribute(part, "xpath")));
    return selection;
}

static bool read_grammar(XmlSpec *spec, const char *path, GError **error)
{
    if (!path || !(spec->reply_grammar = spec->grammar = xml_grammar_read(path, error)))
        return false;
    FOR_EACH(const XmlSpace, space, spec->grammar->spaces)
        xmlXPathRegisterNs(spec->context, BAD_CAST space->prefix, BAD_CAST space->uri);
    add_rule(spec, (XmlRule){.kind = RULE_UNIQUE, .name = "ID", .selection.builtin = "ID"});
    add_rule(spec, (XmlRule){.kind = RULE_REFERENCE,
                             .name = "IDREF",
                             .selection.builtin = "IDREF",
                             .target.builtin = "ID"});
    FOR_EACH(const XmlKey, key, spec->grammar->keys) {
        XmlRuleKind kind = key->refers ? RULE_REFERENCE : xml_is(key->node, "key") ? RULE_KEY : RULE_UNIQUE;
        add_rule(spec, (XmlRule){kind,
                                 arena_printf(&spec->arena, "%s \"%s\"", (const char *)key->node->name,
                                              xml_attribute(key->node, "name")),
                                 .selection = select_key(spec, key),
                                 .target = key->refers ? select_key(spec, key->refers) : (XmlSelection){0}});
    }
    return true;
}

static bool read_root(XmlSpec *spec, const XmlGrammar *grammar, const YamlNode *node, const char **name,
                      GError **error)
{
    return !node || ((*name = yaml_text(node, &spec->arena, error)) &&
                     (xml_grammar_root(grammar, *name, error) || yaml_blame(node, error)));
}

static bool read_yaml(XmlSpec *spec, const char *path, GError **error)
{
    static const char *const keys[] = {"schema",     "request", "response",    "response_schema",
                                       "namespaces", "refused", "constraints", NULL};
    g_autofree char *text = text_read_file(path, YAML_LARGEST_FILE, error);
    const YamlNode *map = text ? yaml_parse(text, path, &spec->arena, error) : NULL;
    if (!map || !yaml_expect_keys(map, keys, error))
        return false;
    if (!yaml_get(map, "schema"))
        return yaml_fail(map, error, "\"schema\" is missing: a DTD or an XML Schema");
    const YamlNode *other = yaml_get(map, "response_schema"), *spaces = yaml_get(map, "namespaces"),
                   *refused = yaml_get(map, "refused"), *rules = yaml_get(map, "constraints");
    if (!read_grammar(spec, read_file_name(spec, yaml_get(map, "schema"), error), error) ||
        (other && (!(path = read_file_name(spec, other, error)) ||
                   !(spec->reply_grammar = xml_grammar_read(path, error)))) ||
        (spaces && !yaml_expect_map(spaces, error)))
        return false;
    for (size_t i = 0; spaces && i < spaces->count; i++)
        xmlXPathRegisterNs(spec->context, BAD_CAST spaces->keys[i]->text, BAD_CAST spaces->items[i]->text);
    if (!read_root(spec, spec->grammar, yaml_get(map, "request"), &spec->request, error) ||
        !read_root(spec, spec->reply_grammar, yaml_get(map, "response"), &spec->response, error))
        return false;
    for (size_t i = 0; rules && i < yaml_list_length(rules); i++)
        if (!read_rule(spec, yaml_list_item(rules, i), error))
            return false;
    return !refused || (spec->refused = read_path(spec, refused, error));
}

XmlSpec *xml_spec_read(const char *path, GError **error)
{
    xml_listen(false);
    g_autoptr(XmlSpec) spec = g_new0(XmlSpec, 1);
    spec->rules = arena_list(&spec->arena);
    spec->context = arena_own(&spec->arena, xmlXPathNewContext(NULL), (GDestroyNotify)xmlXPathFreeContext);
    xmlXPathContextSetCache(spec->context, 1, -1, 0);
    spec->refused = compile_loosely(spec, USUAL_REFUSALS);
    g_autofree char *name = g_ascii_strdown(path, -1);
    bool is_yaml = g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml");
    return (is_yaml ? read_yaml : read_grammar)(spec, path, error) ? g_steal_pointer(&spec) : NULL;
}

void xml_spec_free(XmlSpec *spec)
{
    if (!spec)
        return;
    if (spec->reply_grammar != spec->grammar)
        xml_grammar_free(spec->reply_grammar);
    xml_grammar_free(spec->grammar);
    arena_clear(&spec->arena);
    g_free(spec);
}

const XmlRule *xml_spec_first_query(const XmlSpec *spec)
{
    FOR_EACH(const XmlRule, rule, spec->rules)
        if (rule->sql)
            return rule;
    return NULL;
}

typedef struct {
    XmlSpec *spec;
    XmlRule *rule;
    size_t width;
} Query;

/* Leaves out a row with NULL, or with text that XML cannot hold. */
static void add_row(const SqlValue *row, size_t count, void *data)
{
    Query *query = data;
    const char **values = arena_new(&query->spec->arena, const char *, count + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    query->width = count;
    for (size_t i = 0; i < count; i++) {
        sql_append_display(g_string_truncate(text, 0), &row[i]);
        if (row[i].kind == SQL_NULL || !g_utf8_validate(text->str, (gssize)text->len, NULL))
            return;
        for (size_t k = 0; k < text->len; k++)
            if ((unsigned char)text->str[k] < ' ' && !strchr("\t\r\n", text->str[k]))
                return;
        if (row[i].kind == SQL_TIMESTAMP)
            g_strdelimit(text->str, " ", 'T');
        values[i] = g_strstrip(arena_strdup(&query->spec->arena, text->str));
    }
    add_member(query->spec, query->rule, values);
}

bool xml_spec_query(XmlSpec *spec, Db *db, GError **error)
{
    FOR_EACH(XmlRule, rule, spec->rules) {
        Query query = {spec, rule, 0};
        g_autoptr(GError) failure = NULL;
        if (!rule->sql)
            continue;
        if (!db_query(db, rule->sql, add_row, &query, &failure))
            return error_set(error, error_is(failure, ERROR_REJECTED) ? ERROR_INPUT : ERROR_FAILURE, "%s: %s",
                             rule->origin, failure->message);
        if (!rule->rows->len || query.width != rule->selection.fields->len)
            return error_set(error, ERROR_INPUT,
                             "%s: the query must give rows, with a column for each of %u fields",
                             rule->origin, rule->selection.fields->len);
    }
    return true;
}
