#include "analysis/health/setup.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/utf8.h"
#include "sql/names.h"

/* What explain_function sets for its own transaction. */
#define FUNCTION_SETTINGS                                                                                              \
    "auto_explain.log_min_duration, auto_explain.log_nested_statements, auto_explain.log_analyze, "                    \
    "auto_explain.log_timing, auto_explain.log_buffers, auto_explain.log_format, auto_explain.log_level, "             \
    "auto_explain.log_verbose, auto_explain.log_parameter_max_length, auto_explain.sample_rate, track_functions, "     \
    "pg_stat_statements.track"

enum {
    /* Room for the pools of four instances at the default pool_size. */
    CONNECTION_LIMIT = 20,
    /* A schema for each tenant must not fill the reply. */
    MAX_SCHEMA_GAPS = 5,
};

/* The script is shown on a terminal and has names in comments, so a control character is spelt as an escape. */
static const char *name_of(const TALLOC_CTX *ctx, const char *name)
{
    Buffer out = buffer_new(ctx);
    size_t length = strlen(name);
    buffer_add_printable(&out, name, length);
    if (out.length == length || !utf8_is_valid(name, length))
        return sql_name(ctx, buffer_text(&out));
    out.length = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code;
        at += utf8_decode(name + at, length - at, &code);
        if (code >= ' ' && code <= '~' && code != '"' && code != '\\')
            buffer_add_char(&out, (char)code);
        else
            buffer_format(&out, "\\+%06" PRIX32, code);
    }
    return text_format(ctx, "U&\"%s\"", buffer_text(&out));
}

static const char *grant_usage(const TALLOC_CTX *ctx, const char *schema, const char *role)
{
    return text_format(ctx, "GRANT USAGE ON SCHEMA %s TO %s;", name_of(ctx, schema), role);
}

static const char *grant_tables(const TALLOC_CTX *ctx, const char *schema, const char *role)
{
    return text_format(ctx, "GRANT SELECT ON ALL TABLES IN SCHEMA %s TO %s;", name_of(ctx, schema), role);
}

const char *setup_load_auto_explain(const TALLOC_CTX *ctx, const char *role)
{
    return text_format(ctx, "ALTER ROLE %s SET session_preload_libraries = 'auto_explain';", role);
}

const char *setup_grant_settings(const TALLOC_CTX *ctx, const char *role)
{
    return text_format(ctx, "GRANT SET ON PARAMETER " FUNCTION_SETTINGS " TO %s;", role);
}

/* A role whose preloaded library is missing cannot log in. auto_explain is packaged with pg_stat_statements. */
static bool can_load_auto_explain(const Setup *setup)
{
    return setup->statements.is_available;
}

static void add_extension_gap(const TALLOC_CTX *ctx, GapList *gaps, const char *name, const ExtensionState *extension,
                              const char *needed_by)
{
    if (extension->schema && !extension->is_usable)
        *LIST_ADD(ctx, gaps) = (Gap){text_format(ctx, "access to the schema of %s", name), needed_by,
                                     grant_usage(ctx, extension->schema, ROLE_VARIABLE)};
    else if (!extension->schema)
        *LIST_ADD(ctx, gaps) = (Gap){
            text_format(ctx, "extension %s%s", name, extension->is_available ? "" : " (install its package first)"),
            needed_by, text_format(ctx, "CREATE EXTENSION %s;", name)};
}

static void add_schema_gaps(const TALLOC_CTX *ctx, GapList *gaps, const Setup *setup, const char *scope)
{
    static const char needed_by[] = "rows, plans and index advice";
    if (scope && setup->schemas.count == 0)
        *LIST_ADD(ctx, gaps) =
            (Gap){text_format(ctx, "the configured schema %s does not exist", name_of(ctx, scope)), "every listing"};
    size_t closed = 0;
    FOR_EACH (schema, &setup->schemas)
        if (schema->unreadable > 0 && ++closed <= MAX_SCHEMA_GAPS)
            *LIST_ADD(ctx, gaps) =
                (Gap){text_format(ctx, "SELECT on %s table%s in %s", text_count(ctx, (double)schema->unreadable),
                                  text_plural(schema->unreadable), name_of(ctx, schema->name)),
                      needed_by,
                      text_format(ctx, "%s %s", grant_usage(ctx, schema->name, ROLE_VARIABLE),
                                  grant_tables(ctx, schema->name, ROLE_VARIABLE))};
    if (closed > MAX_SCHEMA_GAPS)
        *LIST_ADD(ctx, gaps) =
            (Gap){text_format(ctx, "SELECT in %zu more schemas (pgsounder grants lists all)", closed - MAX_SCHEMA_GAPS),
                  needed_by};
}

static void add_function_gaps(const TALLOC_CTX *ctx, GapList *gaps, const Setup *setup)
{
    static const char needed_by[] = "plans in explain_function";
    if (!setup->tracks_functions)
        *LIST_ADD(ctx, gaps) = (Gap){"track_functions", "slow_functions",
                                     "ALTER SYSTEM SET track_functions = 'pl'; SELECT pg_reload_conf();"};
    if (!setup->has_auto_explain_loaded)
        *LIST_ADD(ctx, gaps) = (Gap){"module auto_explain", needed_by,
                                     can_load_auto_explain(setup) ? setup_load_auto_explain(ctx, ROLE_VARIABLE) : NULL};
    if (!setup->may_set_auto_explain && setup->version_number >= GRANTS_SETTINGS_FROM)
        *LIST_ADD(ctx, gaps) =
            (Gap){"the right to set auto_explain", needed_by, setup_grant_settings(ctx, ROLE_VARIABLE)};
    else if (!setup->may_set_auto_explain)
        *LIST_ADD(ctx, gaps) = (Gap){"the right to set auto_explain (can be granted from PostgreSQL 15)", needed_by};
}

GapList setup_gaps(const TALLOC_CTX *ctx, const Setup *setup, const char *scope)
{
    static const char workload[] = "top_slow_queries, workload advice";
    GapList gaps = {0};
    add_schema_gaps(ctx, &gaps, setup, scope);
    if (!setup->reads_all_statistics)
        *LIST_ADD(ctx, &gaps) =
            (Gap){"pg_monitor", "other roles' statements and sessions", "GRANT pg_monitor TO " ROLE_VARIABLE ";"};
    /* No SQL: ALTER SYSTEM would replace a list that the role may not be allowed to read. */
    if (!setup->has_statements_loaded)
        *LIST_ADD(ctx, &gaps) =
            (Gap){"pg_stat_statements in shared_preload_libraries (add it, then restart)", workload};
    add_extension_gap(ctx, &gaps, "pg_stat_statements", &setup->statements, workload);
    add_extension_gap(ctx, &gaps, "hypopg", &setup->hypopg, "verified advice in suggest_indexes");
    add_function_gaps(ctx, &gaps, setup);
    return gaps;
}

static void add_role(Buffer *out, const Setup *setup, const GrantRequest *request, const char *role)
{
    if (request->role_exists)
        buffer_add(
            out,
            "-- The role exists, and keeps the rights that it has. These settings bind everything that uses it.\n");
    else
        buffer_format(out, "CREATE ROLE %s LOGIN CONNECTION LIMIT %d;\n-- Give it a password, in psql: \\password %s\n",
                      role, CONNECTION_LIMIT, role);
    buffer_format(out, "ALTER ROLE %s SET default_transaction_read_only = on;\n", role);
    buffer_format(out, "ALTER ROLE %s SET statement_timeout = '%" PRId64 "ms';\n", role, request->statement_timeout_ms);
    if (setup->database)
        buffer_format(out, "GRANT CONNECT ON DATABASE %s TO %s;\n", name_of(out->ctx, setup->database), role);
    buffer_format(out, "\n-- Statistics, and the statements and sessions of other roles.\nGRANT pg_monitor TO %s;\n",
                  role);
}

static void add_schema(Buffer *out, const SetupSchema *schema, const char *role)
{
    const char *name = name_of(out->ctx, schema->name);
    buffer_format(out, "%s\n%s\n", grant_usage(out->ctx, schema->name, role),
                  grant_tables(out->ctx, schema->name, role));
    buffer_format(out, "GRANT SELECT ON ALL SEQUENCES IN SCHEMA %s TO %s;\n", name, role);
    for (size_t i = 0; i < MAX(schema->owners.count, 1); i++) {
        const char *creator = schema->owners.count
                                  ? text_format(out->ctx, " FOR ROLE %s", name_of(out->ctx, schema->owners.items[i]))
                                  : "";
        buffer_format(out, "ALTER DEFAULT PRIVILEGES%s IN SCHEMA %s GRANT SELECT ON TABLES TO %s;\n", creator, name,
                      role);
        buffer_format(out, "ALTER DEFAULT PRIVILEGES%s IN SCHEMA %s GRANT SELECT ON SEQUENCES TO %s;\n", creator, name,
                      role);
    }
}

static void add_extension(Buffer *out, const char *name, const ExtensionState *extension, const char *role)
{
    if (!extension->schema) {
        buffer_format(out, "%sCREATE EXTENSION IF NOT EXISTS %s;\n",
                      extension->is_available ? "" : "-- Once its package is installed: ", name);
        return;
    }
    const char *grant = grant_usage(out->ctx, extension->schema, role);
    if (strstr(buffer_text(out), grant))
        buffer_format(out, "-- %s is installed, and needs the USAGE on %s that is granted above.\n", name,
                      name_of(out->ctx, extension->schema));
    else
        buffer_format(out, "%s -- for %s\n", grant, name);
}

static void add_superuser_part(Buffer *out, const Setup *setup, const char *role)
{
    buffer_add(out, "\n-- The rest needs a superuser. A hosted server may refuse it. Then nothing bounds temporary "
                    "files,\n-- and explain_function says less.\n");
    buffer_format(out, "ALTER ROLE %s SET temp_file_limit = '2GB';\n", role);
    buffer_format(out, "%s%s\n", can_load_auto_explain(setup) ? "" : "-- Only if the server has the module: ",
                  setup_load_auto_explain(out->ctx, role));
    if (setup->version_number == 0)
        buffer_format(out, "-- From PostgreSQL 15: %s\n", setup_grant_settings(out->ctx, role));
    else if (setup->version_number >= GRANTS_SETTINGS_FROM)
        buffer_format(out, "%s\n", setup_grant_settings(out->ctx, role));
    else
        buffer_add(out, "-- Before PostgreSQL 15 the right to set auto_explain cannot be granted.\n");
}

const char *setup_grants(const TALLOC_CTX *ctx, const Setup *setup, const GrantRequest *request)
{
    const char *role = name_of(ctx, request->role);
    Buffer out = buffer_new(ctx);
    if (setup->version_number)
        buffer_format(&out, "-- A role that can only read, for PostgreSQL %d. Review it, then run it in database %s.\n",
                      setup->version_number / 10000, name_of(ctx, setup->database));
    else
        buffer_add(&out,
                   "-- A role that can only read, for PostgreSQL 12 to 18. No server was asked: check the schemas.\n");
    add_role(&out, setup, request, role);
    buffer_add(&out,
               "\n-- Rows, plans and column statistics. Leave out any schema that an assistant should not read.\n");
    FOR_EACH (schema, &setup->schemas)
        add_schema(&out, schema, role);
    buffer_add(&out, "\n-- The recorded workload, and indexes that are tried without being built.\n");
    if (!setup->has_statements_loaded)
        buffer_add(&out, "-- pg_stat_statements must also be in shared_preload_libraries, which takes a restart.\n");
    add_extension(&out, "pg_stat_statements", &setup->statements, role);
    add_extension(&out, "hypopg", &setup->hypopg, role);
    add_superuser_part(&out, setup, role);
    return buffer_text(&out);
}
