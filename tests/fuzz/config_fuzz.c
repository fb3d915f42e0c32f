/* A configuration file, from TOML to checked settings. Loading one connects to nothing and runs no command. */

#include "config/config.h"
#include "fuzz.h"

static void fuzz(TALLOC_CTX *ctx, const char *text, size_t length)
{
    static bool has_started;
    if (!has_started)
        leave_real_configuration();
    has_started = true;

    const char *path = length % 4 ? "input.toml" : "input-dbecho.toml";
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(text, 1, length, file) == length && fclose(file) == 0);
    const char *tool = "query";
    const Config *config = NULL;
    const Error *error = config_load(ctx, &(ConfigRequest){.file = path, .tools = {&tool, 1}}, &config);
    if (error)
        error_text(ctx, error);
}
