#include "xml/xsd_files.h"

#include <libxml/parser.h>
#include <libxml/uri.h>
#include <string.h>

const XmlSpace *xsd_target(const xmlNode *node)
{
    return node->doc->_private;
}

const char *xsd_setting(const xmlNode *node, const char *name, const char *default_name)
{
    const char *value = xml_attribute(node, name);
    value = value || !default_name ? value : xml_attribute(xmlDocGetRootElement(node->doc), default_name);
    return value ? value : "";
}

xmlNode *xsd_child(xmlNode *node, const char *name)
{
    XML_EACH(child, node)
        if (xml_is(child, name))
            return child;
    return NULL;
}

static char *key_of(const char *kind, const char *uri, const char *name)
{
    return g_strchomp(g_strjoin(" ", g_str_has_suffix(kind, "Type") ? "Type" : kind, uri, name, NULL));
}

xmlNode *xsd_find(const XsdFiles *files, const char *kind, xmlNode *user, const char *name)
{
    name += strspn(name, " ");
    const xmlNs *space = xml_resolve(user, name);
    const char *uri = space ? (const char *)space->href : "";
    /* A schema without a namespace takes on that of the one that includes it. */
    if (!*uri && xsd_target(user) && !xml_attribute(xmlDocGetRootElement(user->doc), "targetNamespace"))
        uri = xsd_target(user)->uri;
    g_autofree char *key = key_of(kind, uri, xml_local_name(name));
    xmlNode *found = g_hash_table_lookup(files->by_name, key), *top = user;
    while (top->parent->parent && !xml_is(top->parent, "redefine") && top->parent->parent->parent)
        top = top->parent;
    for (xmlNode *version = found; version; version = g_hash_table_lookup(files->redefined, version))
        if (version == top && !xml_is(user, "element") && g_hash_table_contains(files->redefined, top))
            return g_hash_table_lookup(files->redefined, top);
    return found;
}

static void define(XsdFiles *files, xmlNode *node)
{
    const char *name = xml_attribute(node, "name");
    if (!name)
        return;
    char *key = key_of((const char *)node->name, xsd_target(node) ? xsd_target(node)->uri : "", name);
    xmlNode *earlier = g_hash_table_lookup(files->by_name, key);
    if (earlier) {
        g_hash_table_insert(files->redefined, node, earlier);
        g_ptr_array_remove(files->definitions, earlier);
    }
    g_hash_table_insert(files->by_name, key, node);
    g_ptr_array_add(files->definitions, node);
}

static const XmlSpace *space_of(XsdFiles *files, xmlNode *node, const char *uri)
{
    const xmlNs *named = xmlDocGetRootElement(node->doc)->nsDef;
    while (named && (!named->prefix || !xmlStrEqual(named->href, BAD_CAST uri)))
        named = named->next;
    return xml_space(files->grammar, uri, named ? (const char *)named->prefix : NULL);
}

static void load(XsdFiles *files, const char *location, const XmlSpace *space)
{
    g_autofree char *path = xml_locate(location);
    g_autofree char *full = path ? g_canonicalize_filename(path, NULL) : NULL;
    if (!path || !g_hash_table_add(files->loaded, key_of("file", space ? space->uri : "", full)))
        return;
    xmlDoc *doc = xmlReadFile(path, NULL, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_NOBLANKS);
    if (!doc)
        return;
    xmlNode *root = xmlDocGetRootElement(arena_own(&files->grammar->arena, doc, (GDestroyNotify)xmlFreeDoc));
    const char *target = xml_attribute(root, "targetNamespace");
    doc->_private = (void *)(space = target ? space_of(files, root, target) : space);
    g_hash_table_add(files->loaded, key_of("file", space ? space->uri : "", full));
    g_hash_table_add(files->loaded, key_of("import", space ? space->uri : "", ""));
    XML_EACH(node, root)
        define(files, node);
    XML_EACH(node, root) {
        const char *other = xml_attribute(node, "schemaLocation"),
                   *uri = xsd_setting(node, "namespace", NULL);
        g_autofree char *key = key_of("import", uri, "");
        /* As in libxml2, the first import of a namespace counts. */
        if (!other || (xml_is(node, "import") && g_hash_table_contains(files->loaded, key)))
            continue;
        xmlChar *resolved = xmlBuildURI(BAD_CAST other, doc->URL);
        load(files, resolved ? (const char *)resolved : other,
             xml_is(node, "import") ? space_of(files, node, uri) : space);
        xmlFree(resolved);
        XML_EACH(replacement, node)
            define(files, replacement);
    }
}

static GHashTable *table_new(Arena *arena, bool by_text)
{
    return arena_own(arena,
                     by_text ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)
                             : g_hash_table_new(NULL, NULL),
                     (GDestroyNotify)g_hash_table_unref);
}

XsdFiles xsd_files_read(XmlGrammar *grammar, const char *path)
{
    Arena *arena = &grammar->arena;
    XsdFiles files = {grammar, arena_list(arena), table_new(arena, true), table_new(arena, true),
                      table_new(arena, false)};
    load(&files, path, NULL);
    return files;
}
