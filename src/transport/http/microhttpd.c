#include "transport/http/microhttpd.h"

Microhttpd mhd;

Error *microhttpd_load(const TALLOC_CTX *ctx)
{
    return library_load(ctx, PGSOUNDER_MICROHTTPD_FILE, "Serving HTTP", LIBRARY_NAMES(MICROHTTPD_FUNCTIONS), &mhd);
}
