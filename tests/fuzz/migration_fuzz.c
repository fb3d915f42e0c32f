/* The script splitter, the DDL reader and the migration rules. */

#include "analysis/migration/live_model.h"
#include "fuzz.h"
#include "words.h"

static const char setup[] =
    "CREATE TYPE e AS ENUM ('a', 'b'); CREATE DOMAIN d AS int CHECK (VALUE > 0); CREATE TABLE p (id serial PRIMARY "
    "KEY);"
    "CREATE TABLE t (id int NOT NULL, a int REFERENCES p, v varchar(9) DEFAULT '', e e, CONSTRAINT c CHECK (id > 0));"
    "CREATE UNIQUE INDEX i ON t (id); CREATE VIEW w AS SELECT v FROM t; CREATE MATERIALIZED VIEW mv AS TABLE w;"
    "CREATE TABLE m (id int, a int) PARTITION BY RANGE (id); CREATE TABLE m1 PARTITION OF m DEFAULT";

static void fuzz(TALLOC_CTX *ctx, const char *text, size_t length)
{
    static DdlScript schema;
    if (schema.statements.count == 0)
        schema = ddl_read_script(memory_context(NULL), setup);
    DdlScript script = ddl_read_script(ctx, text);
    Model *model = live_model(ctx, 12 + (int)(length % 7), schema);
    model_mentioned(model, &script);
    Report *report = report_new(ctx);
    MigrationOptions options = {length % 2, length % 3 ? 1000 : 1000000};
    ProbeList probes = migration_check(report, model, &script, options);
    FOR_EACH (probe, &probes) {
        /* The seeds use this word for names and values, and the model does not have it. */
        REQUIRE(!strstr(probe->sql, "canary"));
        probe->count = 1;
    }
    migration_report_probes(report, &probes, options);
    FOR_EACH (finding, &report->findings) {
        Tokens tokens;
        const Error *error = finding->fix ? sql_tokenize(ctx, finding->fix, &tokens) : NULL;
        REQUIRE(!error || text_equal(error->reason, "too_deep"));
    }
    require_printable(report);
}
