#include "transport/auth/jose.h"

Jose jose;

Error *jose_load(const TALLOC_CTX *ctx)
{
    return library_load(ctx, PGSOUNDER_CJOSE_FILE, "OAuth", LIBRARY_NAMES(JOSE_FUNCTIONS), &jose);
}
