/* client-config: what to paste goes to stdout, and where to paste it to stderr. */
#pragma once

#include "cli/launch.h"

Error *client_config_stdio(const TALLOC_CTX *ctx, const char *client_name, const Launch *launch);
Error *client_config_http(const TALLOC_CTX *ctx, const char *client_name, const char *url);
