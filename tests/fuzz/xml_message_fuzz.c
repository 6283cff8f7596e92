/* A message for tests/xml/order.xsd, in any encoding. A valid one is mutated. */
#include "xml/mutants.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static XmlSpec *spec;
    if (!spec)
        g_assert((spec = xml_spec_read("tests/xml/order.xsd", NULL)));
    g_auto(Arena) arena = {0};
    g_autoptr(xmlDoc) doc = xml_parse(size ? (const char *)data : "", size, "message", NULL);
    if (!doc || xml_check(spec, spec->grammar, doc, &arena))
        return 0;
    XmlValues *values = xml_values_new(1, 0, &arena);
    XmlElement *root = xml_global(spec->grammar, xml_payload(spec->grammar, doc));
    g_autoptr(XmlGenerator) generator = xml_generator_new(spec, root, 20, 1, values);
    xml_mutants(xml_mutator_new(spec, generator, values, 1, &arena), doc, false, &arena);
    return 0;
}
