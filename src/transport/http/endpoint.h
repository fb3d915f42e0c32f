/* /mcp: Streamable HTTP in both eras. */
#pragma once

#include "transport/http/exchange.h"

/* For a caller who has been let in. Sets either the reply or the handler. */
void route_mcp(Exchange *exchange);
