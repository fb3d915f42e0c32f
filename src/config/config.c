#include "config/config.h"

#include <libpq-fe.h>
#include <stdlib.h>

#include "base/text.h"

static const Settings default_settings = {
    .row_limit = 500,
    .max_response_bytes = 48000,
    .query_timeout_ms = 30000,
    .analyze_timeout_ms = 5000,
    .lock_timeout_ms = 2000,
    .connect_timeout_ms = 5000,
    .pool_size = 4,
    .max_sql_length = 200000,
    .max_profile_rows = 5000000,
    .redact_sensitive = true,
    .nested_plan_threshold_ms = 1,
    .confirm_cost = 1000000,
};

static Error *add_database(Config *config, const char *url)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    if (!options)
        return error_new(config, ERROR_CONFIG, "The database URL cannot be read.");
    DatabaseConfig *database = LIST_ADD(config, &config->databases);
    ServerConfig *server = LIST_ADD(config, &database->servers);
    database->name = "default";
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        if (!option->val)
            continue;
        *LIST_ADD(config, &server->keywords) = text_copy(config, option->keyword);
        *LIST_ADD(config, &server->values) = text_copy(config, option->val);
        if (text_equal(option->keyword, "dbname"))
            database->name = text_copy(config, option->val);
    }
    PQconninfoFree(options);
    return NULL;
}

Error *config_load(const TALLOC_CTX *ctx, const ConfigRequest *request, const Config **result)
{
    Config *config = NEW(ctx, Config);
    config->settings = default_settings;
    config->source = request->url ? "the command line" : "PGSOUNDER_URL";
    const char *url = request->url ? request->url : getenv("PGSOUNDER_URL");
    *result = config;
    return url ? add_database(config, url) : NULL;
}
