/* How an MCP client must start this program to get the present configuration. Clients pass on almost none of their
 * environment and start in any folder, so everything is named. */
#pragma once

#include "cli/command_line.h"
#include "config/config.h"

typedef struct {
    const char *name;
    const char *value;  /* NULL for a secret, which is never printed */
    const char *holder; /* of a secret: the user's variable that has it */
} LaunchVariable;

typedef struct {
    const char *program;
    TextList arguments;
    LIST(LaunchVariable) variables;
} Launch;

Launch launch_describe(const TALLOC_CTX *ctx, const CommandLine *line, const Config *config);
