/* Types that have no kind of their own in SqlType, and are told apart by name. */
#include "db/names.h"
#include "values/parts.h"

#define NEAR "({0-499},{0-499})"
#define FAR "({500-999},{500-999})"
#define WIDE "{1-2000000000}"

static const struct {
    const char *names;
    const char *templates;
} types[] = {
    {" inet ", "{192.0.2|198.51.100|203.0.113}.{1-254}\n2001:db8::{x*4}:{x*4}:{x*4}"},
    {" inet4 ", "{192.0.2|198.51.100|203.0.113}.{1-254}\n10.{0-255}.{0-255}.{1-254}"},
    {" inet6 ", "2001:db8::{x*4}:{x*4}:{x*4}"},
    {" cidr ", "10.{0-255}.{0-255}.0/24\n2001:db8:{x*4}:{x*4}:{x*4}::/80"},
    {" macaddr ", "02:{x*2}:{x*2}:{x*2}:{x*2}:{x*2}"},
    {" macaddr8 ", "02:{x*2}:{x*2}:{x*2}:{x*2}:{x*2}:{x*2}:{x*2}"},
    {" point ", "({0-89}.{9*4},{0-89}.{9*4})"},
    {" line ", "[(0,{0-99999}),(1,{0-99999})]"},
    {" lseg ", "[" NEAR "," FAR "]"},
    {" box ", FAR "," NEAR},
    {" path ", "[" NEAR "," FAR ",({1000-1499},{0-499})]"},
    {" polygon ", "(" NEAR ",({250-749},{1000-1499}),({500-999},{0-499}))"},
    {" circle ", "<({0-9999},{0-9999}),{1-99}>"},
    {" cube ", NEAR "," FAR},
    {" seg ", "{0-499} .. {500-999}"},
    {" tsvector ", "{adjective}:1 {noun}{+}:2"},
    {" tsquery ", "{adjective} & {noun}{+}"},
    {" xml ", "<note>{^adjective} {noun}{+ }</note>"},
    {" jsonpath ", "$.{noun}.{adjective}{+_}"},
    {" pg_lsn ", "0/{X*8}\n{X*4}/{X*8}"},
    {" xid xid8 cid lo query_int ", WIDE},
    {" tid ", "({0-999999},{1-200})"},
    {" txid_snapshot pg_snapshot ", "{1-999999}:{1000000-1999999}:"},
    {" int2vector oidvector ", "{1-9999} {1-9999}"},
    {" refcursor ", "{adjective}_{noun}{+_}"},

    {" regclass ", "{pg_class|pg_type|pg_proc|pg_index|pg_attribute}\n" WIDE},
    {" regtype ", "{integer|text|boolean|date|numeric|uuid}\n" WIDE},
    {" regproc ", "{now|pi|version|current_database}\n" WIDE},
    {" regprocedure ", "{now()|pi()|lower(text)|abs(integer)}\n" WIDE},
    {" regoperator ", "{+(integer,integer)|=(text,text)}\n" WIDE},
    {" regoper regrole ", WIDE},
    {" regnamespace ", "{pg_catalog|information_schema}\n" WIDE},
    {" regconfig ", "{simple|english|french|german|spanish}\n" WIDE},
    {" regdictionary ", "{simple|english_stem|french_stem}\n" WIDE},
    {" regcollation ", "{\"C\"|\"POSIX\"}\n" WIDE},
    {" hstore ", "\"{color|size|label}\"=>\"{noun}{+-}\""},
    {" ltree lquery ", "{_category}.{adjective}.{noun}{+_}"},
    {" ltxtquery ", "{adjective} & {noun}{+_}"},
};

Drawer *other_drawer(const Job *job, GError **error)
{
    const char *name = job->spec.domain->type->name;
    Drawer *drawer = geometry_drawer(job);
    if (!drawer && word_is_in(name, " vector halfvec sparsevec "))
        drawer = vector_drawer(job, error);
    for (size_t i = 0; !drawer && i < G_N_ELEMENTS(types); i++)
        if (word_is_in(name, types[i].names) && !(drawer = templates_drawer(job, types[i].templates, error)))
            return NULL;
    if (!drawer)
        return job_fail(job, arena_printf(job->arena, "no values are known for the type %s", name), error);
    drawer->kind = name;
    return drawer;
}
