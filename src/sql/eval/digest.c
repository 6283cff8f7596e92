/* Hashes, and the conversions between text and bytes that go with them. */
#include "sql/eval/function.h"
#include "sql/eval/text.h"
#include "sql/format.h"

enum { LONGEST_DIGEST = 64 };

static SqlEvalStatus give_hex(const Call *call, const SqlValue *bytes)
{
    char *start = arena_reserve(call->scratch, 2 * (size_t)bytes->length);
    return give_written(call, start, sql_write_hex(start, bytes->bytes, bytes->length));
}

/* The bytes of other text than ASCII depend on its character set. */
static SqlEvalStatus know_bytes(const SqlValue *value)
{
    return eval_known_if(value->kind == SQL_BLOB ||
                         eval_count_characters(value->bytes, value->length) == value->length);
}

static SqlEvalStatus digest_of(const Call *call, GChecksumType type, SqlValue *digest)
{
    const SqlValue *input = &call->args[0];
    TRY(know_bytes(input));
    g_autoptr(GChecksum) checksum = g_checksum_new(type);
    g_checksum_update(checksum, (const guchar *)input->bytes, input->length);
    gsize length = LONGEST_DIGEST;
    char *bytes = arena_alloc(call->scratch, length);
    g_checksum_get_digest(checksum, (guint8 *)bytes, &length);
    *digest = sql_bytes(SQL_BLOB, bytes, length);
    return SQL_EVAL_OK;
}

static SqlEvalStatus hash_to_bytes(const Call *call)
{
    return digest_of(call, (GChecksumType)call->variant, call->result);
}

static SqlEvalStatus give_hash(const Call *call, GChecksumType type)
{
    SqlValue digest;
    TRY(digest_of(call, type, &digest));
    return give_hex(call, &digest);
}

static SqlEvalStatus hash_to_text(const Call *call)
{
    return give_hash(call, (GChecksumType)call->variant);
}

static SqlEvalStatus sha2(const Call *call)
{
    int64_t bits = call->args[1].integer;
    TRY(eval_known_if(bits == 256 || bits == 384 || bits == 512));
    return give_hash(call, bits == 256   ? G_CHECKSUM_SHA256
                           : bits == 384 ? G_CHECKSUM_SHA384
                                         : G_CHECKSUM_SHA512);
}

static bool names(const SqlValue *text, const char *name)
{
    return text->length == strlen(name) && g_ascii_strncasecmp(text->bytes, name, text->length) == 0;
}

static SqlEvalStatus encode(const Call *call)
{
    return names(&call->args[1], "hex") ? give_hex(call, &call->args[0]) : SQL_EVAL_UNKNOWN;
}

static SqlEvalStatus convert_to(const Call *call)
{
    TRY(eval_known_if(names(&call->args[1], "utf8") || names(&call->args[1], "utf-8")));
    return give(call, sql_bytes(SQL_BLOB, call->args[0].bytes, call->args[0].length));
}

const Function eval_digest_functions[] = {
    {"md5", PG | MY, "t:t", hash_to_text, G_CHECKSUM_MD5},
    {"md5", PG | MY, "b:t", hash_to_text, G_CHECKSUM_MD5},
    {"sha sha1", MY, "t:t", hash_to_text, G_CHECKSUM_SHA1},
    {"sha sha1", MY, "b:t", hash_to_text, G_CHECKSUM_SHA1},
    {"sha2", MY, "ti:t", sha2, 0},
    {"sha2", MY, "bi:t", sha2, 0},
    {"sha256", PG, "b:b", hash_to_bytes, G_CHECKSUM_SHA256},
    {"sha384", PG, "b:b", hash_to_bytes, G_CHECKSUM_SHA384},
    {"sha512", PG, "b:b", hash_to_bytes, G_CHECKSUM_SHA512},
    {"encode", PG, "bt:t", encode, 0},
    {"convert_to", PG, "tt:b", convert_to, 0},
    {0},
};
