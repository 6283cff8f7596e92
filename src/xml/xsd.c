/* An XML Schema, read as XML because libxml2 hides its particles. libxml2 has accepted it by then, so names
 * resolve and no definition rests on itself. What a node became is kept in its `_private`. */
#include "xml/xsd_files.h"

#include <string.h>

#define FOREIGN_NAMESPACE "urn:example:extension"

typedef struct {
    XsdFiles files;
    XmlGrammar *grammar;
    Arena *arena;
    GHashTable *unfilled;           /* from a complex type to its node */
    GHashTable *nodes;              /* the same, for all of them */
    GHashTable *derived;            /* from a type to the global ones that derive from it */
    GPtrArray *complex, *wildcards; /* nodes */
    GPtrArray *declarations;        /* the nodes of all elements */
    GPtrArray *uses;                /* the particles that stand for them */
    XmlType *any_type, *text_type;
} Reader;

static XmlType *read_type(Reader *reader, xmlNode *node);

static bool is_on(const xmlNode *node, const char *name)
{
    const char *value = xsd_setting(node, name, NULL);
    return g_str_equal(value, "true") || g_str_equal(value, "1");
}

static XmlType *named_type(Reader *reader, xmlNode *user, const char *name)
{
    xmlNode *node = xsd_find(&reader->files, "Type", user, name);
    if (node)
        return read_type(reader, node);
    g_autofree char *builtin = g_strstrip(g_strdup(xml_local_name(name)));
    XmlSimple *simple = xml_simple_new(builtin, reader->arena);
    return simple ? xml_type_new(reader->grammar, simple) : reader->any_type;
}

/* The type that `attribute` names or that the node holds; or NULL. */
static XmlType *given_type(Reader *reader, xmlNode *node, const char *attribute)
{
    if (xml_attribute(node, attribute))
        return named_type(reader, node, xml_attribute(node, attribute));
    xmlNode *inner = xsd_child(node, "simpleType");
    inner = inner ? inner : xsd_child(node, "complexType");
    return inner ? read_type(reader, inner) : NULL;
}

static XmlSimple *simple_of(const Reader *reader, const XmlType *type)
{
    return type && type->simple ? type->simple : reader->text_type->simple;
}

/* A value of the schema as a message spells it: a QName takes the grammar's prefix. `text` may be NULL. */
static const char *literal(Reader *reader, const XmlSimple *type, xmlNode *node, const char *text)
{
    if (!text || !xml_simple_is(type, "QName"))
        return text;
    const xmlNs *declared = xml_resolve(node, text);
    const XmlSpace *space =
        declared ? xml_space(reader->grammar, (const char *)declared->href, (const char *)declared->prefix)
                 : NULL;
    reader->grammar->has_unqualified |= !space;
    return space ? arena_printf(reader->arena, "%s:%s", space->prefix, xml_local_name(text)) : text;
}

static XmlSimple *restricted(Reader *reader, const XmlSimple *base, xmlNode *restriction)
{
    XmlSimple *type = arena_copy(reader->arena, base, sizeof *base);
    const char *pattern = NULL;
    XML_EACH(facet, restriction) {
        const char *value = xsd_setting(facet, "value", NULL);
        if (xml_is(facet, "pattern")) {
            pattern = pattern ? arena_printf(reader->arena, "%s|%s", pattern, value) : value;
        } else if (xml_is(facet, "enumeration")) {
            if (type->enumeration == base->enumeration)
                type->enumeration = arena_list(reader->arena);
            g_ptr_array_add(type->enumeration, (void *)literal(reader, type, facet, value));
        }
        for (XmlFacet kind = FACET_LENGTH; kind < FACET_COUNT; kind++)
            if (xml_is(facet, xml_facet_names[kind]))
                type->facets[kind] = g_strstrip(arena_strdup(reader->arena, value));
    }
    if (pattern)
        xml_simple_add_pattern(type, pattern, reader->arena);
    return type;
}

static XmlSimple *read_simple(Reader *reader, xmlNode *node)
{
    xmlNode *restriction = xsd_child(node, "restriction"), *list = xsd_child(node, "list"),
            *united = xsd_child(node, "union");
    if (restriction)
        return restricted(reader, simple_of(reader, given_type(reader, restriction, "base")), restriction);
    XmlSimple *type = xml_simple_new("anySimpleType", reader->arena);
    if (list)
        type->item = simple_of(reader, given_type(reader, list, "itemType"));
    if (!united)
        return type;
    type->members = arena_list(reader->arena);
    g_auto(GStrv) names = g_strsplit_set(xsd_setting(united, "memberTypes", NULL), " \t\r\n", -1);
    for (char **name = names; *name; name++)
        if (**name)
            g_ptr_array_add(type->members, simple_of(reader, named_type(reader, united, *name)));
    XML_EACH(member, united)
        if (xml_is(member, "simpleType"))
            g_ptr_array_add(type->members, read_simple(reader, member));
    return type;
}

/* A complex type is filled later, since its base may be the type that is being filled now. */
static XmlType *read_type(Reader *reader, xmlNode *node)
{
    if (node->_private)
        return node->_private;
    bool simple = xml_is(node, "simpleType");
    XmlType *type = node->_private = xml_type_new(reader->grammar, simple ? read_simple(reader, node) : NULL);
    type->space = xsd_target(node);
    type->name = xml_attribute(node, "name");
    type->abstract = is_on(node, "abstract");
    if (!simple) {
        g_hash_table_insert(reader->unfilled, type, node);
        g_hash_table_insert(reader->nodes, type, node);
        g_ptr_array_add(reader->complex, node);
    }
    return type;
}

static void read_keys(Reader *reader, XmlElement *element, xmlNode *node)
{
    XML_EACH(child, node) {
        if (!xsd_child(child, "selector"))
            continue;
        XmlKey *key = arena_copy(reader->arena, &(XmlKey){child, element, NULL}, sizeof(XmlKey));
        element->keys = element->keys ? element->keys : arena_list(reader->arena);
        g_ptr_array_add(element->keys, key);
        g_ptr_array_add(reader->grammar->keys, key);
    }
}

static xmlNode *referred(const Reader *reader, xmlNode *node, const char *attribute)
{
    const char *name = xml_attribute(node, attribute);
    return name ? xsd_find(&reader->files, (const char *)node->name, node, name) : NULL;
}

/* Or an attribute. */
static XmlElement *read_element(Reader *reader, xmlNode *node)
{
    xmlNode *global = referred(reader, node, "ref"), *head = referred(reader, node, "substitutionGroup");
    if (global || node->_private)
        return global ? read_element(reader, global) : node->_private;
    XmlElement *element = node->_private = arena_new(reader->arena, XmlElement, 1);
    element->is_attribute = xml_is(node, "attribute");
    const char *form =
        xsd_setting(node, "form", element->is_attribute ? "attributeFormDefault" : "elementFormDefault");
    element->space =
        xml_is(node->parent, "schema") || g_str_equal(form, "qualified") ? xsd_target(node) : NULL;
    element->name = g_strstrip(arena_strdup(reader->arena, xsd_setting(node, "name", NULL)));
    element->abstract = is_on(node, "abstract");
    element->type = given_type(reader, node, "type");
    if (!element->type)
        element->type = head                    ? read_element(reader, head)->type
                        : element->is_attribute ? reader->text_type
                                                : reader->any_type;
    element->fixed = literal(reader, element->type->simple, node, xml_attribute(node, "fixed"));
    if (!element->is_attribute) {
        reader->grammar->has_unqualified |= !element->space;
        g_ptr_array_add(reader->declarations, node);
    }
    read_keys(reader, element, node);
    return element;
}

static int occurs(const xmlNode *node, const char *name)
{
    const char *text = xml_attribute(node, name);
    return !text ? 1 : strchr(text, 'u') ? UNBOUNDED : (int)MIN(g_ascii_strtoull(text, NULL, 10), UNBOUNDED);
}

/* NULL if the node is none. */
static XmlParticle *read_particle(Reader *reader, xmlNode *node)
{
    static const char *const groups[] = {"sequence", "all", "choice", "any", "group"};
    int min = occurs(node, "minOccurs"), max = occurs(node, "maxOccurs");
    if (max && xml_is(node, "element")) {
        XmlParticle *use = xml_particle_of(reader->grammar, read_element(reader, node), min, max);
        g_ptr_array_add(reader->uses, use);
        return use;
    }
    size_t kind = 0;
    while (kind < G_N_ELEMENTS(groups) && !xml_is(node, groups[kind]))
        kind++;
    if (!max || kind == G_N_ELEMENTS(groups) || node->_private)
        return max && kind < G_N_ELEMENTS(groups) ? node->_private : NULL;
    XmlParticle *particle = node->_private = xml_particle_new(
        reader->grammar, kind > PARTICLE_WILDCARD ? PARTICLE_SEQUENCE : (ParticleKind)kind, min, max);
    if (kind == PARTICLE_WILDCARD)
        g_ptr_array_add(reader->wildcards, node);
    xmlNode *group = referred(reader, node, "ref");
    XML_EACH(child, group ? group : node) {
        XmlParticle *part = read_particle(reader, child);
        if (part)
            g_ptr_array_add(particle->children, part);
    }
    return particle;
}

static void read_attributes(Reader *reader, XmlType *type, xmlNode *parent, GPtrArray *wildcards)
{
    XML_EACH(node, parent) {
        if (xml_is(node, "attributeGroup"))
            read_attributes(reader, type, referred(reader, node, "ref"), wildcards);
        if (xml_is(node, "anyAttribute"))
            g_ptr_array_insert(wildcards, xml_is(parent, "attributeGroup") ? -1 : 0, node);
        if (!xml_is(node, "attribute"))
            continue;
        XmlElement *attribute = read_element(reader, node);
        if (xml_attribute(node, "ref") && xml_attribute(node, "fixed")) {
            attribute = arena_copy(reader->arena, attribute, sizeof *attribute);
            attribute->fixed = literal(reader, attribute->type->simple, node, xml_attribute(node, "fixed"));
        }
        FOR_EACH(const XmlParticle, inherited, type->attributes)
            if (inherited->element->space == attribute->space &&
                g_str_equal(inherited->element->name, attribute->name))
                g_ptr_array_remove_index(type->attributes, inherited_at);
        const char *use = xsd_setting(node, "use", NULL);
        if (!g_str_equal(use, "prohibited"))
            g_ptr_array_add(type->attributes,
                            xml_particle_of(reader->grammar, attribute, g_str_equal(use, "required"), 1));
    }
}

static bool admits(const xmlNode *wildcard, const XmlSpace *space)
{
    const char *allowed = xsd_setting(wildcard, "namespace", NULL);
    if (!xml_attribute(wildcard, "namespace") || strstr(allowed, "##any"))
        return true;
    if (strstr(allowed, "##other"))
        return space && space != xsd_target(wildcard);
    g_auto(GStrv) names = g_strsplit_set(allowed, " \t\r\n", -1);
    return (space == xsd_target(wildcard) && strstr(allowed, "##targetNamespace")) ||
           g_strv_contains((const char *const *)names, space ? space->uri : "##local");
}

/* An element or an attribute that no schema declares, or NULL. */
static XmlElement *foreign_element(Reader *reader, const xmlNode *wildcard)
{
    XmlElement element = {xml_space(reader->grammar, FOREIGN_NAMESPACE, "ext"), "remark",
                          .type = reader->text_type};
    g_auto(GStrv) names = g_strsplit_set(xsd_setting(wildcard, "namespace", NULL), " \t\r\n", -1);
    for (char **name = names; *name && !admits(wildcard, element.space); name++)
        element.space = g_str_equal(*name, "##targetNamespace") ? xsd_target(wildcard)
                        : **name == '#'                         ? NULL
                                                                : xml_space(reader->grammar, *name, NULL);
    return admits(wildcard, element.space) ? arena_copy(reader->arena, &element, sizeof element) : NULL;
}

static bool add_wild_attribute(Reader *reader, XmlType *type, const GPtrArray *wildcards,
                               XmlElement *attribute)
{
    FOR_EACH(const xmlNode, wildcard, wildcards)
        if (!attribute || !admits(wildcard, attribute->space))
            return false;
    FOR_EACH(const XmlParticle, use, type->attributes)
        if (use->element->space == attribute->space && g_str_equal(use->element->name, attribute->name))
            return false;
    attribute->is_attribute = true;
    XmlParticle *use = xml_particle_of(reader->grammar, attribute, 0, 1);
    use->incidental = true;
    g_ptr_array_add(type->attributes, use);
    return true;
}

/* One optional attribute stands for a type's wildcards. All must admit it, and the first says how strictly.
 */
static void read_all_attributes(Reader *reader, XmlType *type, xmlNode *body)
{
    g_autoptr(GPtrArray) wildcards = g_ptr_array_new();
    read_attributes(reader, type, body, wildcards);
    FOR_EACH(const XmlParticle, inherited, type->attributes)
        if (inherited->incidental && (wildcards->len || !xml_is(body, "extension")))
            g_ptr_array_remove_index(type->attributes, inherited_at);
    if (!wildcards->len)
        return;
    const char *process = xsd_setting(wildcards->pdata[0], "processContents", NULL);
    FOR_EACH(const xmlNode, wildcard, wildcards)
        if ((g_str_equal(process, "lax") || g_str_equal(process, "skip")) &&
            add_wild_attribute(reader, type, wildcards, foreign_element(reader, wildcard)))
            return;
    FOR_EACH(xmlNode, node, reader->files.definitions) {
        XmlElement *global = xml_is(node, "attribute") ? read_element(reader, node) : NULL;
        /* A type has one ID at most. */
        if (global && !xml_simple_is(global->type->simple, "ID") &&
            add_wild_attribute(reader, type, wildcards, global))
            return;
    }
}

static void fill(Reader *reader, XmlType *type)
{
    xmlNode *node = g_hash_table_lookup(reader->unfilled, type);
    if (!g_hash_table_remove(reader->unfilled, type))
        return;
    xmlNode *simple = xsd_child(node, "simpleContent"), *body = node;
    xmlNode *derived = simple ? simple : xsd_child(node, "complexContent");
    xmlNode *extension = xsd_child(derived, "extension");
    type->mixed = is_on(derived && xml_attribute(derived, "mixed") ? derived : node, "mixed");
    if (derived) {
        body = extension ? extension : xsd_child(derived, "restriction");
        type->base = named_type(reader, body, xsd_setting(body, "base", NULL));
        fill(reader, type->base);
        g_ptr_array_extend(type->attributes, type->base->attributes, NULL, NULL);
    }
    read_all_attributes(reader, type, body);
    XmlParticle *own = NULL;
    XML_EACH(child, body)
        own = own ? own : read_particle(reader, child);
    if (simple && !extension) {
        const XmlType *inner = given_type(reader, body, "");
        type->simple = restricted(reader, simple_of(reader, inner ? inner : type->base), body);
        type->content = xml_type_new(reader->grammar, type->simple)->content;
    } else if (extension && (!own || type->base->simple)) {
        type->simple = type->base->simple;
        type->content = type->base->content;
        type->mixed = type->base->mixed;
    } else if (extension && type->base->content) {
        type->content = xml_particle_new(reader->grammar, PARTICLE_SEQUENCE, 1, 1);
        g_ptr_array_add(type->content->children, type->base->content);
        g_ptr_array_add(type->content->children, own);
    } else {
        type->content = own;
    }
}

static void add_option(Reader *reader, XmlParticle *choice, XmlElement *element)
{
    XmlParticle *option = xml_particle_of(reader->grammar, element, 1, 1);
    option->incidental = choice->kind == PARTICLE_WILDCARD;
    g_ptr_array_add(choice->children, option);
    if (option->incidental)
        g_ptr_array_add(reader->uses, option);
}

static void resolve_wildcard(Reader *reader, const xmlNode *node)
{
    const char *process = xsd_setting(node, "processContents", NULL);
    bool skips = g_str_equal(process, "skip");
    XmlElement *foreign = skips || g_str_equal(process, "lax") ? foreign_element(reader, node) : NULL;
    if (foreign) {
        reader->grammar->has_unqualified |= !foreign->space;
        add_option(reader, node->_private, foreign);
    }
    FOR_EACH(XmlElement, element, reader->grammar->elements)
        if (!skips && admits(node, element->space))
            add_option(reader, node->_private, element);
}

static XmlParticle *forms_of(Reader *reader, XmlElement *element)
{
    if (!element->forms) {
        element->forms = xml_particle_new(reader->grammar, PARTICLE_CHOICE, 1, 1);
        add_option(reader, element->forms, element);
    }
    return element->forms;
}

static bool blocks(const xmlNode *node, const char *what)
{
    const char *blocked = xsd_setting(node, "block", "blockDefault");
    return strstr(blocked, "#all") || strstr(blocked, what);
}

/* Whether `type` derives from the element's type by steps that neither of those two blocks. */
static bool may_stand_in(const Reader *reader, const XmlType *type, const xmlNode *element)
{
    const XmlType *declared = ((const XmlElement *)element->_private)->type;
    const xmlNode *definition = g_hash_table_lookup(reader->nodes, declared);
    for (; type->base; type = type->base) {
        xmlNode *node = g_hash_table_lookup(reader->nodes, type);
        bool extends = xsd_child(xsd_child(node, "complexContent"), "extension") ||
                       xsd_child(xsd_child(node, "simpleContent"), "extension");
        const char *step = extends ? "extension" : "restriction";
        if (blocks(element, step) || (definition && blocks(definition, step)))
            return false;
        if (type->base == declared)
            return true;
    }
    return false;
}

static void find_forms(Reader *reader, xmlNode *node)
{
    XmlElement *element = node->_private, form = *element;
    form.is_nil = true;
    if (is_on(node, "nillable") && !element->fixed)
        add_option(reader, forms_of(reader, element), arena_copy(reader->arena, &form, sizeof form));
    form.is_nil = false;
    form.names_type = true;
    bool is_plain_value = !element->type->abstract && element->type->simple && !element->type->base;
    const GPtrArray *derived =
        element->type->name && !is_plain_value ? g_hash_table_lookup(reader->derived, element->type) : NULL;
    for (guint i = 0; derived && i < derived->len; i++) {
        form.type = derived->pdata[i];
        if (!form.type->abstract && may_stand_in(reader, form.type, node))
            add_option(reader, forms_of(reader, element), arena_copy(reader->arena, &form, sizeof form));
    }
}

static void find_derived(Reader *reader)
{
    FOR_EACH(XmlType, type, reader->grammar->types) {
        for (XmlType *base = type->base; base; base = base->base) {
            if (!g_hash_table_contains(reader->derived, base))
                g_hash_table_insert(reader->derived, base, arena_list(reader->arena));
            g_ptr_array_add(g_hash_table_lookup(reader->derived, base), type);
        }
    }
}

/* Makes each use of an element that has several forms a choice among them. */
static void link_forms(Reader *reader)
{
    find_derived(reader);
    FOR_EACH(xmlNode, node, reader->declarations) {
        find_forms(reader, node);
        xmlNode *head = referred(reader, node, "substitutionGroup");
        if (head && !blocks(head, "substitution")) {
            XmlParticle *use = xml_particle_of(reader->grammar, node->_private, 1, 1);
            g_ptr_array_add(forms_of(reader, head->_private)->children, use);
            g_ptr_array_add(reader->uses, use);
        }
    }
    FOR_EACH(XmlParticle, use, reader->uses) {
        if (use->element->forms) {
            use->kind = PARTICLE_SEQUENCE;
            g_ptr_array_add(use->children, use->element->forms);
        }
    }
}

static void link_keys(const XmlGrammar *grammar)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(XmlKey, key, grammar->keys)
        g_hash_table_insert(by_name, (void *)xsd_setting(key->node, "name", NULL), key);
    FOR_EACH(XmlKey, key, grammar->keys)
        key->refers = g_hash_table_lookup(by_name, xml_local_name(xsd_setting(key->node, "refer", NULL)));
}

static bool compile(XmlGrammar *grammar, const char *path, GError **error)
{
    const XmlComplaints *complaints = xml_listen(true);
    xmlSchemaParserCtxt *parser = xmlSchemaNewParserCtxt(path);
    grammar->xsd = xmlSchemaParse(parser);
    xmlSchemaFreeParserCtxt(parser);
    if (!grammar->xsd)
        return error_set(error, ERROR_INPUT, "%s is not a usable XML Schema 1.0: %s", path,
                         complaints->first);
    grammar->validator = xmlSchemaNewValidCtxt(grammar->xsd);
    return true;
}

bool xml_read_xsd(XmlGrammar *grammar, const char *path, GError **error)
{
    if (!compile(grammar, path, error))
        return false;
    Arena *arena = &grammar->arena;
    g_autoptr(GHashTable) unfilled = g_hash_table_new(NULL, NULL), nodes = g_hash_table_new(NULL, NULL),
                          derived = g_hash_table_new(NULL, NULL);
    Reader reader = {xsd_files_read(grammar, path),
                     grammar,
                     arena,
                     unfilled,
                     nodes,
                     derived,
                     arena_list(arena),
                     arena_list(arena),
                     arena_list(arena),
                     arena_list(arena),
                     xml_type_new(grammar, NULL),
                     xml_type_new(grammar, xml_simple_new("string", arena))};
    reader.any_type->mixed = true;
    FOR_EACH(xmlNode, node, reader.files.definitions) {
        if (xml_is(node, "element")) {
            g_ptr_array_add(grammar->elements, read_element(&reader, node));
        } else if (xml_is(node, "complexType") || xml_is(node, "simpleType")) {
            g_ptr_array_add(grammar->types, read_type(&reader, node));
            grammar->has_unqualified |= !xsd_target(node);
        }
    }
    FOR_EACH(const xmlNode, node, reader.complex)
        fill(&reader, node->_private);
    FOR_EACH(const xmlNode, node, reader.wildcards)
        resolve_wildcard(&reader, node);
    link_forms(&reader);
    link_keys(grammar);
    return true;
}
