#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "config/url.h"

#define DATABASE "[databases.a]\nurl = 'postgres://h/a'\n"
#define VARIABLES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `variables` are names and values in turn, and are set for this load only. */
static Error *try_load(void **state, const char *toml, const char *const *variables, const Config **config)
{
    char path[] = "/tmp/pgsounder-config-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    fputs(toml, file);
    fclose(file);
    for (size_t i = 0; variables && variables[i]; i += 2)
        setenv(variables[i], variables[i + 1], true);
    Error *error =
        config_load(*state, &(ConfigRequest){.file = path, .tools = text_split(*state, "query", ',')}, config);
    for (size_t i = 0; variables && variables[i]; i += 2)
        unsetenv(variables[i]);
    unlink(path);
    return error;
}

static const Config *load(void **state, const char *toml, const char *const *variables)
{
    const Config *config = NULL;
    assert_ok(try_load(state, toml, variables, &config));
    return config;
}

static void reads_every_section(void **state)
{
    const Config *config = load(
        state,
        "\xef\xbb\xbf[databases.z]\r\nurl = 'postgres://u:${TEST_PW}@h/z?schema=s'\r\nreplicas = ['host=r']\r\n"
        "logs = 'log/*.json'\r\npassword_command = ['a', '$${b}']\r\n" DATABASE
        "[settings]\nquery_timeout = 1.5\nlock_timeout = '250ms'\nanalyze_timeout = '2 min'\nredact_sensitive = false\n"
        "redact_columns = ['a*', 'b']\nconfirm_cost = 2e3\ndefault_database = 'Z'\naudit_log = "
        "'OFF'\n[rate_limits]\nquery = 5\n"
        "[http]\nlisten = 9000\ntls_cert = 'c.pem'\ntls_key = '/k.pem'\n[oauth]\nissuer = 'i'\nresource = 'r'\n",
        VARIABLES("TEST_PW", "pw\r"));
    const DatabaseConfig *z = config->databases.items;
    assert_string_equal(z->name, "z");
    assert_string_equal(z->schema, "s");
    assert_string_equal(server_value(&z->servers.items[0], "password"), "pw");
    assert_string_equal(server_value(&z->servers.items[1], "host"), "r");
    assert_string_equal(z->logs, "/tmp/log/*.json");
    assert_string_equal(z->password_command.items[1], "${b}");
    assert_int_equal(config->settings.query_timeout_ms, 1500);
    assert_int_equal(config->settings.lock_timeout_ms, 250);
    assert_int_equal(config->settings.analyze_timeout_ms, 120000);
    assert_int_equal(config->settings.row_limit, 500);
    assert_false(config->settings.redact_sensitive);
    assert_int_equal(config->settings.redact_columns.count, 2);
    assert_int_equal((int)config->settings.confirm_cost, 2000);
    assert_string_equal(config->settings.default_database, "z");
    assert_string_equal(config->settings.audit_log, "off");
    assert_int_equal(config->rate_limits.items->calls_per_minute, 5);
    assert_string_equal(config->http.listen, "9000");
    assert_string_equal(config->http.tls_cert, "/tmp/c.pem");
    assert_string_equal(config->oauth.resource, "r");
    assert_null(config->tracing.endpoint);
}

static void variables_override_the_file(void **state)
{
    const Config *config =
        load(state, DATABASE "[settings]\nrow_limit = 1\nmax_sql_length = 1\n[rate_limits]\nquery = 1",
             VARIABLES("PGPERF_QUERY_MAX_ROWS", "2", "PGSOUNDER_ROW_LIMIT", "3", "PGPERF_GUARD_MAX_SQL_LENGTH", "4",
                       "PGPERF_QUERY_STATEMENT_TIMEOUT", "3000", "PGPERF_FUNCTIONS_NESTED_PLAN_THRESHOLD", "PT2S",
                       "PGSOUNDER_DENY_FUNCTIONS", "f, g", "PGSOUNDER_REDACT_COLUMNS", "[\"a,b\"]",
                       "PGSOUNDER_POOL_SIZE", "", "PGSOUNDER_HTTP_LISTEN", ":1", "PGSOUNDER_SCHEMA", "s",
                       "PGSOUNDER_RATE_LIMITS", "query=7", "MCP_API_KEY", "key\r"));
    assert_int_equal(config->settings.row_limit, 3);
    assert_int_equal(config->settings.max_sql_length, 4);
    assert_int_equal(config->settings.query_timeout_ms, 3000);
    assert_int_equal(config->settings.analyze_timeout_ms, 3000);
    assert_int_equal(config->settings.nested_plan_threshold_ms, 2000);
    assert_string_equal(config->settings.deny_functions.items[1], "g");
    assert_string_equal(config->settings.redact_columns.items[0], "a,b");
    assert_int_equal(config->settings.pool_size, 4);
    assert_string_equal(config->http.listen, ":1");
    assert_string_equal(config->http.api_key, "key");
    assert_string_equal(config->databases.items->schema, "s");
    assert_int_equal(config->rate_limits.count, 1);
    assert_int_equal(config->rate_limits.items->calls_per_minute, 7);
}

static void traces_go_to_one_path(void **state)
{
    static const char *const endpoints[] = {"http://c:1", "http://c:1/", "http://c:1/v1/traces"};
    for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
        const Config *config = load(state, "",
                                    VARIABLES("OTEL_TRACING_ENABLED", "true", "OTEL_EXPORTER_OTLP_ENDPOINT",
                                              endpoints[i], "OTEL_TRACING_SAMPLING_PROBABILITY", "0.25"));
        assert_string_equal(config->tracing.endpoint, "http://c:1/v1/traces");
        assert_true(config->tracing.sampling_probability == 0.25);
    }
}

static void errors_name_the_cause_and_no_value(void **state)
{
    static const char *const cases[][2] = {
        {"[settings]\n\nrow_limt = 1", "line 3: row_limt is an unknown key.\nHint: Did you mean row_limit?"},
        {"row_limit = 1", "It belongs under [settings]"},
        {"[setings]", "Did you mean settings?"},
        {"[databases]\nurl = 'postgres://u:SECRET@h'", "line 2: url must be a section"},
        {"[databases.a]\ndescription = 'x'", "a needs a url"},
        {"[databases.a]\nurl = '${TEST_UNSET}'", "variable TEST_UNSET, which is not set"},
        {"[databases.a]\nurl = 'postgres://u:${SECRET@h'", "starts no ${NAME}"},
        {"[databases.a]\nurl = postgres://u:SECRET@h", "line 2"},
        {"[databases.a]\nurl = trueSECRET", "line 2"},
        {"[databases.a]\nurl = \"postgres://u:SECRET\\q@h\"", "escape"},
        {"[databases.a]\nurl = 'host=h SECRET'", "cannot be read"},
        {"'postgres://u:SECRET@h' = 1", "this key is an unknown key"},
        {DATABASE DATABASE, "line 3"},
        {DATABASE "password_command = 'echo SECRET'", "must be a list"},
        {DATABASE "replicas = ['mysql://u:SECRET@h']", "a replica"},
        {DATABASE "[settings]\ndefault_database = 'b'", "Choose from a."},
        {"[settings]\nrow_limit = 0", "a whole number from 1"},
        {"[settings]\nrow_limit = 1.5", "a whole number"},
        {"[settings]\nquery_timeout = 'SECRET'", "\"500ms\""},
        {"[settings]\nquery_timeout = nan", "\"500ms\""},
        {"[settings]\nredact_sensitive = 'maybe'", "true or false"},
        {"[rate_limits]\nqeury = 1", "Did you mean query?"},
        {"[http]\ntls_cert = 'a'", "tls_key"},
        {"[oauth]\nissuer = 'a'", "resource"},
        {"\xff\xfe[", "not UTF-8"},
        {"[", "line 1"},
        {"[settings]\nrow_limit\xc2\xa0= 1", "no-break space"},
        {"```toml\n[settings]", "Markdown fence"},
        {"[settings]\rrow_limit = 1\r", "CR alone"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Error *error = try_load(state, cases[i][0], NULL, &(const Config *){NULL});
        assert_non_null(error);
        assert_contains(error_text(*state, error), cases[i][1]);
        assert_null(strstr(error_text(*state, error), "SECRET"));
    }
}

static void deep_nesting_is_refused(void **state)
{
    static const char *const units[] = {"a.", "[", "{a="};
    static const size_t depths[] = {9000, 200000};
    for (size_t i = 0; i < COUNT_OF(units) * COUNT_OF(depths); i++) {
        TextList parts = {0};
        while (parts.count < depths[i % 2])
            *LIST_ADD(*state, &parts) = units[i / 2];
        const char *toml = text_format(*state, "%s%sa = 1", i / 2 ? "a = " : "", text_join(*state, &parts, ""));
        assert_non_null(try_load(state, toml, NULL, &(const Config *){NULL}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(reads_every_section), TEST(variables_override_the_file),
                                       TEST(traces_go_to_one_path), TEST(errors_name_the_cause_and_no_value),
                                       TEST(deep_nesting_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
