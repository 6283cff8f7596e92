/* The tuples that a rule speaks of. */
#include "xml/spec.h"

#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathObject, xmlXPathFreeObject)

static xmlXPathObject *evaluate(const XmlSpec *spec, xmlXPathCompExpr *path, xmlNode *from)
{
    spec->context->doc = from->doc;
    spec->context->node = from;
    return xmlXPathCompiledEval(path, spec->context);
}

bool xml_spec_refuses(const XmlSpec *spec, xmlDoc *response)
{
    g_autoptr(xmlXPathObject) result = evaluate(spec, spec->refused, (xmlNode *)response);
    return result && xmlXPathCastToBoolean(result);
}

/* An element or an attribute, or NULL. */
static xmlNode *node_at(const xmlXPathObject *result, int index)
{
    xmlNode *node = result && result->nodesetval && index < result->nodesetval->nodeNr
                        ? result->nodesetval->nodeTab[index]
                        : NULL;
    node = node && node->type == XML_TEXT_NODE ? node->parent : node;
    return node && (node->type == XML_ELEMENT_NODE || node->type == XML_ATTRIBUTE_NODE) ? node : NULL;
}

const char *xml_key_of(const char *const *values, Arena *arena)
{
    return arena_own(arena, g_strjoinv("\x1f", (char **)values), g_free);
}

static bool is_number_or_boolean(const xmlNode *field)
{
    const XmlPlace *place = field->_private;
    const XmlSimple *type = place ? place->type->simple : NULL;
    return type && (type->builtin->kind == SQL_TYPE_INTEGER || type->builtin->kind == SQL_TYPE_DECIMAL ||
                    xml_simple_is(type, "boolean"));
}

static void append_value(GString *key, const char *text)
{
    text = g_str_equal(text, "true") ? "1" : g_str_equal(text, "false") ? "0" : text;
    const char *start = text + (*text == '+' || *text == '-'),
               *end = start + strspn(start, G_CSET_DIGITS ".");
    if (*end || end == start) {
        g_string_append(key, text);
        return;
    }
    start += strspn(start, "0");
    const char *point = strchr(start, '.');
    while (point && end > point && (end[-1] == '0' || end[-1] == '.'))
        end--;
    g_string_append_len(g_string_append(key, *text == '-' && end > start ? "-0" : "0"), start, end - start);
}

const char *xml_value_key_of(const char *const *values, xmlNode *const *fields, Arena *arena)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; values[i]; i++) {
        g_string_append(key, i ? "\x1f" : "");
        if (!fields || is_number_or_boolean(fields[i]))
            append_value(key, values[i]);
        else
            g_string_append(key, values[i]);
    }
    return arena_strdup(arena, key->str);
}

static XmlTuple *add_tuple(GPtrArray *tuples, xmlNode *node, size_t width, Arena *arena)
{
    XmlTuple tuple = {node, arena_new(arena, xmlNode *, width),
                      .values = arena_new(arena, const char *, width + 1)};
    g_ptr_array_add(tuples, arena_copy(arena, &tuple, sizeof tuple));
    return tuples->pdata[tuples->len - 1];
}

static void select_from(const XmlSpec *spec, const XmlSelection *selection, xmlNode *scope, GPtrArray *tuples,
                        Arena *arena)
{
    g_autoptr(xmlXPathObject) found = evaluate(spec, selection->at, scope);
    for (int i = 0; node_at(found, i); i++) {
        XmlTuple *tuple = add_tuple(tuples, node_at(found, i), selection->fields->len, arena);
        FOR_EACH(xmlXPathCompExpr, path, selection->fields) {
            g_autoptr(xmlXPathObject) field = evaluate(spec, path, tuple->node);
            if ((tuple->fields[path_at] = node_at(field, 0)))
                tuple->values[path_at] = g_strstrip((char *)xml_text(tuple->fields[path_at], arena));
        }
        tuple->scope = scope;
        if (g_strv_length((char **)tuple->values) == selection->fields->len)
            tuple->key = selection->key ? xml_value_key_of(tuple->values, tuple->fields, arena)
                                        : xml_key_of(tuple->values, arena);
    }
}

static void select_typed(const XmlPlace *place, const char *builtin, GPtrArray *tuples, Arena *arena)
{
    const XmlSimple *type = place->type->simple;
    if (!type || !xml_simple_is(type->item ? type->item : type, builtin))
        return;
    const char *text = xml_text(place->node, arena);
    g_auto(GStrv) words = g_strsplit_set(xml_simple_faults(type, text) ? "" : text, " \t\r\n", -1);
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        XmlTuple *tuple = add_tuple(tuples, place->node, 1, arena);
        tuple->fields[0] = place->node;
        tuple->key = tuple->values[0] = arena_strdup(arena, *word);
    }
}

GPtrArray *xml_select(const XmlSpec *spec, const XmlSelection *selection, xmlDoc *doc,
                      const GPtrArray *places, Arena *arena)
{
    GPtrArray *tuples = arena_list(arena);
    if (!selection->key && !selection->builtin) {
        select_from(spec, selection, (xmlNode *)doc, tuples, arena);
        return tuples;
    }
    xmlXPathContext *context = spec->context;
    context->namespaces = selection->home ? xmlGetNsList(selection->home->doc, selection->home) : NULL;
    while (context->namespaces && context->namespaces[context->nsNr])
        context->nsNr++;
    FOR_EACH(const XmlPlace, place, places)
        if (selection->builtin)
            select_typed(place, selection->builtin, tuples, arena);
        else if (place->element->keys == selection->key->scope->keys)
            select_from(spec, selection, place->node, tuples, arena);
    xmlFree(context->namespaces);
    context->namespaces = NULL;
    context->nsNr = 0;
    return tuples;
}
