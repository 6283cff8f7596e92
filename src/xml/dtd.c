/* A DTD, from libxml2's content models. */
#include "xml/grammar.h"

#include <libxml/parser.h>
#include <string.h>

typedef struct {
    XmlGrammar *grammar;
    GHashTable *elements; /* by name */
    GHashTable *values;   /* an attribute's type by its spelling, so that an enumeration is covered once */
} Reader;

static const char *full_name(const Reader *reader, const xmlChar *prefix, const xmlChar *name)
{
    return arena_printf(&reader->grammar->arena, "%s%s%s", prefix ? (const char *)prefix : "",
                        prefix ? ":" : "", (const char *)name);
}

static void add_content(const Reader *reader, const xmlElementContent *content, XmlParticle *parent)
{
    /* libxml2 nests a list to the right, in pairs. */
    for (; content && content->type != XML_ELEMENT_CONTENT_PCDATA; content = content->c2) {
        xmlElementContentOccur occurs = content->ocur;
        int min = occurs == XML_ELEMENT_CONTENT_ONCE || occurs == XML_ELEMENT_CONTENT_PLUS;
        int max = occurs == XML_ELEMENT_CONTENT_ONCE || occurs == XML_ELEMENT_CONTENT_OPT ? 1 : UNBOUNDED;
        XmlElement *element = NULL;
        ParticleKind kind = content->type == XML_ELEMENT_CONTENT_SEQ ? PARTICLE_SEQUENCE : PARTICLE_CHOICE;
        if (content->type == XML_ELEMENT_CONTENT_ELEMENT)
            element =
                g_hash_table_lookup(reader->elements, full_name(reader, content->prefix, content->name));
        /* An undeclared element is a choice among nothing. */
        if (!content->c1 || kind != parent->kind || occurs != XML_ELEMENT_CONTENT_ONCE) {
            g_ptr_array_add(parent->children, element ? xml_particle_of(reader->grammar, element, min, max)
                                                      : xml_particle_new(reader->grammar, kind, min, max));
            parent = parent->children->pdata[parent->children->len - 1];
        }
        add_content(reader, content->c1, parent);
    }
}

static XmlType *read_type(const Reader *reader, const xmlElement *declared)
{
    XmlGrammar *grammar = reader->grammar;
    if (declared->content && declared->content->type == XML_ELEMENT_CONTENT_PCDATA)
        return xml_type_new(grammar, xml_simple_new("string", &grammar->arena));
    XmlType *type = xml_type_new(grammar, NULL);
    type->mixed = declared->etype == XML_ELEMENT_TYPE_MIXED || declared->etype == XML_ELEMENT_TYPE_ANY;
    if (declared->etype == XML_ELEMENT_TYPE_ANY) {
        type->content = xml_particle_new(grammar, PARTICLE_WILDCARD, 0, UNBOUNDED);
        FOR_EACH(XmlElement, element, grammar->elements) {
            XmlParticle *any = xml_particle_of(grammar, element, 1, 1);
            any->incidental = true;
            g_ptr_array_add(type->content->children, any);
        }
    } else if (declared->content) {
        type->content = xml_particle_new(grammar, PARTICLE_SEQUENCE, 1, 1);
        add_content(reader, declared->content, type->content);
    }
    return type;
}

static XmlType *read_value(const Reader *reader, const xmlAttribute *declared)
{
    static const char *const builtins[] = {"",         "string",  "ID",       "IDREF",   "IDREFS", "ENTITY",
                                           "ENTITIES", "NMTOKEN", "NMTOKENS", "NMTOKEN", "NMTOKEN"};
    Arena *arena = &reader->grammar->arena;
    const char *builtin = builtins[declared->atype];
    if (declared->atype <= XML_ATTRIBUTE_NMTOKEN && xmlStrEqual(declared->prefix, BAD_CAST "xml") &&
        g_str_equal(declared->name, "lang"))
        builtin = "language";
    g_autoptr(GString) spelling = g_string_new(builtin);
    for (const xmlEnumeration *value = declared->tree; value; value = value->next)
        g_string_append_printf(spelling, "|%s", (const char *)value->name);
    XmlType *type = g_hash_table_lookup(reader->values, spelling->str);
    if (type)
        return type;
    type = xml_type_new(reader->grammar, xml_simple_new(builtin, arena));
    type->simple->enumeration = declared->tree ? arena_list(arena) : NULL;
    for (const xmlEnumeration *value = declared->tree; value; value = value->next)
        g_ptr_array_add(type->simple->enumeration, (void *)value->name);
    g_hash_table_insert(reader->values, arena_strdup(arena, spelling->str), type);
    return type;
}

/* Whether the attribute's prefix can be bound on its element. */
static bool is_bound(const xmlAttribute *declared)
{
    const xmlChar *prefix = declared->prefix;
    return !prefix || g_str_equal(prefix, "xml") || g_str_equal(prefix, "xmlns") ||
           xmlGetDtdQAttrDesc(declared->parent, declared->elem, prefix, BAD_CAST "xmlns");
}

static void add_attribute(const Reader *reader, const xmlAttribute *declared)
{
    Arena *arena = &reader->grammar->arena;
    const XmlElement *owner = g_hash_table_lookup(reader->elements, declared->elem);
    XmlElement attribute = {.name = full_name(reader, declared->prefix, declared->name),
                            .is_attribute = true};
    bool binds = g_str_has_prefix(attribute.name, "xmlns"),
         required = declared->def == XML_ATTRIBUTE_REQUIRED;
    if (binds || declared->def == XML_ATTRIBUTE_FIXED)
        attribute.fixed = (const char *)declared->defaultValue;
    if (binds && !attribute.fixed && (declared->prefix || required))
        attribute.fixed = g_str_equal(declared->name, "xsi")
                              ? XSI_NAMESPACE
                              : arena_printf(arena, "urn:example:%s", (const char *)declared->name);
    if (!owner || (binds && !attribute.fixed) || (!required && !is_bound(declared)))
        return;
    attribute.type = read_value(reader, declared);
    g_ptr_array_add(owner->type->attributes,
                    xml_particle_of(reader->grammar, arena_copy(arena, &attribute, sizeof attribute),
                                    required || binds, 1));
}

bool xml_read_dtd(XmlGrammar *grammar, const char *path, GError **error)
{
    const XmlComplaints *complaints = xml_listen(true);
    g_autofree char *location = g_uri_escape_string(path, "/", FALSE);
    /* libxml2 goes on without a part that it cannot load. */
    if (!(grammar->dtd = xmlParseDTD(NULL, BAD_CAST location)) ||
        strstr(complaints->first, "nothing is fetched"))
        return error_set(error, ERROR_INPUT, "%s is not a usable DTD: %s", path, complaints->first);
    g_autoptr(GHashTable) elements = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) declarations = g_ptr_array_new();
    Reader reader = {grammar, elements, values};
    for (xmlNode *node = grammar->dtd->children; node; node = node->next) {
        if (node->type != XML_ELEMENT_DECL)
            continue;
        XmlElement *element = arena_new(&grammar->arena, XmlElement, 1);
        element->name = full_name(&reader, ((xmlElement *)node)->prefix, node->name);
        g_hash_table_insert(elements, (void *)element->name, element);
        g_ptr_array_add(grammar->elements, element);
        g_ptr_array_add(declarations, node);
    }
    FOR_EACH(XmlElement, element, grammar->elements)
        element->type = read_type(&reader, declarations->pdata[element_at]);
    for (const xmlNode *node = grammar->dtd->children; node; node = node->next)
        if (node->type == XML_ATTRIBUTE_DECL)
            add_attribute(&reader, (const xmlAttribute *)node);
    return grammar->elements->len > 0 ||
           error_set(error, ERROR_INPUT, "%s declares no element. %s", path, complaints->first);
}
