#include "db/guess_keys.h"

#include "support/database.h"

static void append_parents(GString *text, const GPtrArray *parents)
{
    for (guint i = 0; i < parents->len; i++) {
        const DbGuessedParent *parent = parents->pdata[i];
        g_string_append_printf(text, " %s%s%s.%s", parent->type_value ? parent->type_value : "",
                               parent->type_value ? "=" : "", parent->table->name, parent->column->name);
    }
}

/* `tables` has a table a line, without CREATE TABLE; # stands for INTEGER PRIMARY KEY. */
static DbSchema *schema_of(const char *tables)
{
    g_autoptr(GString) sql = g_string_new(tables);
    g_string_replace(sql, "\n", ";\nCREATE TABLE ", 0);
    g_string_replace(sql, "#", "INTEGER PRIMARY KEY", 0);
    g_string_prepend(sql, "CREATE TABLE ");
    g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, sql->str);
    return must_read_schema(db);
}

static void assert_guesses(const char *tables, const char *expected)
{
    g_auto(Arena) arena = {0};
    g_autoptr(DbSchema) schema = schema_of(tables);
    const GPtrArray *keys = db_guess_keys(schema, &arena);
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < keys->len; i++) {
        const DbGuessedKey *key = keys->pdata[i];
        g_string_append_printf(text, "%s.%s%s", key->table->name, key->column->name,
                               key->examples ? " perhaps" : "");
        append_parents(text, key->parents);
        g_string_append_c(text, '\n');
    }
    assert_string_equal(text->str, expected);
}

static void follows_rails(G_GNUC_UNUSED void **state)
{
    assert_guesses("users (id #, stripe_customer_id INT, invited_by_id INT)\n"
                   "customers (id #, person_id INT, billing_address_id INT, status_id INT)\n"
                   "people (id #)\naddresses (id #)\nstatuses (id #)\n"
                   "categories (id #, parent_id INT)\n"
                   "posts (id #, category_id INT, author_id INT, owner_id INT, post_id INT)\n"
                   "active_storage_blobs (id #)\nactive_storage_variants (id #, blob_id INT)",
                   "active_storage_variants.blob_id active_storage_blobs.id\n"
                   "categories.parent_id categories.id\n"
                   "customers.person_id people.id\n"
                   "customers.billing_address_id addresses.id\n"
                   "customers.status_id statuses.id\n"
                   "posts.category_id categories.id\n"
                   "posts.author_id users.id\n"
                   "users.invited_by_id users.id\n");
    assert_guesses("users (id #)\nauthors (id #)\nbooks (id #, author_id INT)",
                   "books.author_id authors.id\n");
    assert_guesses("books (id #, author_id INT)", "");
}

static void leaves_out_what_does_not_fit(G_GNUC_UNUSED void **state)
{
    assert_guesses("users (id #)\norders (id #)\nstats (id #)\nversions (id #)\npairs (id INT, n INT, "
                   "PRIMARY KEY (id, n))\n"
                   "t (id #, user_id TEXT, sort_order INT, version INT, state_id INT, pair_id INT, paid INT,"
                   " order_id INT REFERENCES users, parent_id INT NOT NULL, external_user_id INT)",
                   "");
}

static void follows_the_declared_keys(G_GNUC_UNUSED void **state)
{
    assert_guesses("staff (id #)\na (id #, manager_id INT REFERENCES staff)\nb (id #, manager_id INT)",
                   "b.manager_id staff.id\n");
}

static void follows_prisma(G_GNUC_UNUSED void **state)
{
    assert_guesses(
        "User (id TEXT PRIMARY KEY)\n"
        "Account (id TEXT PRIMARY KEY, userId TEXT, providerAccountId TEXT, okcUserId TEXT)\n"
        "ToDo (id #, createdById TEXT)\nTag (id #)\n_TagToToDo (A INT, B INT)\n_Follows (A TEXT, B TEXT)",
        "Account.userId User.id\nToDo.createdById User.id\n_TagToToDo.A Tag.id\n_TagToToDo.B ToDo.id\n");
}

static void follows_django(G_GNUC_UNUSED void **state)
{
    assert_guesses("django_migrations (id #, app TEXT)\nauth_user (id #)\nblog_blogpost (id #, user_id INT)\n"
                   "blog_tag (id #)\nshop_tag (id #)\nblog_note (id #, blog_post_id INT, tag_id "
                   "INT)\nnews_item (tag_id INT)",
                   "blog_blogpost.user_id auth_user.id\n"
                   "blog_note.blog_post_id blog_blogpost.id\n"
                   "blog_note.tag_id blog_tag.id\n");
}

static void follows_mediawiki(G_GNUC_UNUSED void **state)
{
    assert_guesses("page (page_id #, page_len INT)\nactor (actor_id #, actor_name BLOB)\n"
                   "comment (comment_id #, comment_text BLOB)\n"
                   "revision (rev_id #, rev_page INT, rev_actor INT, rev_comment_id INT, rev_parent_id INT)\n"
                   "categorylinks (cl_from INT, cl_to BLOB)\nip_changes (ipc_rev_id #, ipc_hex BLOB)\n"
                   "image (img_actor INT, img_description_id INT, img_total_pages INT)",
                   "categorylinks.cl_from page.page_id\n"
                   "image.img_actor actor.actor_id\n"
                   "image.img_description_id comment.comment_id\n"
                   "ip_changes.ipc_rev_id revision.rev_id\n"
                   "revision.rev_page page.page_id\n"
                   "revision.rev_actor actor.actor_id\n"
                   "revision.rev_comment_id comment.comment_id\n"
                   "revision.rev_parent_id revision.rev_id\n");
}

static void refers_to_unique_columns(G_GNUC_UNUSED void **state)
{
    assert_guesses("events (n #, event_id TEXT UNIQUE)\ncountries (code TEXT PRIMARY KEY, name TEXT UNIQUE)\n"
                   "t (prev_event_id TEXT, country_code TEXT, country_name TEXT)",
                   "t.prev_event_id events.event_id\nt.country_code countries.code\n");
}

static void finds_polymorphic_keys(G_GNUC_UNUSED void **state)
{
    assert_guesses(
        "line_items (id #, comments_count INT)\nphotos (id #)\nusers (id #)\n"
        "comments (id #, commentable_type TEXT, commentable_id INT, user_id INT, user_type TEXT)\n"
        "likes (thing_type TEXT CHECK (thing_type IN ('Photo', 'Nothing', 'user')), thing_id INT)\n"
        "logs (entity_type TEXT, entity_id INT)\nmedia_files (media_type TEXT, media_id INT)",
        "comments.commentable_id perhaps LineItem=line_items.id\n"
        "comments.user_id users.id\n"
        "likes.thing_id Photo=photos.id user=users.id\n"
        "logs.entity_id\n");
}

static void reads_class_names(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    g_autoptr(DbSchema) schema =
        schema_of("people (id #)\nadmin_users (id #)\nposts (id #)\ntags (id TEXT PRIMARY KEY)\n"
                  "logs (entity_type TEXT, entity_id INT)");
    const char *names[] = {"Person", "Admin::User", "App\\Models\\Post", "Tag", "Gone", "", "::"};
    GPtrArray *values = arena_list(&arena);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_ptr_array_add(values, (char *)names[i]);
    g_autoptr(GString) text = g_string_new("");
    append_parents(text, db_guess_types(schema, db_guess_keys(schema, &arena)->pdata[0], values, &arena));
    assert_string_equal(text->str, " Person=people.id Admin::User=admin_users.id App\\Models\\Post=posts.id");
}

static void bears_odd_names(G_GNUC_UNUSED void **state)
{
    assert_guesses("\"_\" (A INT, B INT)\n\"-\" (\"-\" #, \"-_id\" INT)\n\"\" (\"\" INT, _ INT)\n"
                   "u (\"$_a\" #, \"$_id\" INT)\nv (id_ #, id_id INT)\ncafés (id #)\nt (café_id INT)",
                   "t.café_id cafés.id\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_rails),
        cmocka_unit_test(leaves_out_what_does_not_fit),
        cmocka_unit_test(follows_the_declared_keys),
        cmocka_unit_test(follows_prisma),
        cmocka_unit_test(follows_django),
        cmocka_unit_test(follows_mediawiki),
        cmocka_unit_test(refers_to_unique_columns),
        cmocka_unit_test(finds_polymorphic_keys),
        cmocka_unit_test(reads_class_names),
        cmocka_unit_test(bears_odd_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
