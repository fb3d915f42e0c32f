/* cjose, loaded on first use. */
#pragma once

#include <cjose/cjose.h>

#include "base/library.h"

// clang-format off
#define JOSE_FUNCTIONS(EACH) \
    EACH(cjose_jwk_import) EACH(cjose_jwk_release) EACH(cjose_jwk_get_keysize) EACH(cjose_jws_import) \
    EACH(cjose_jws_get_protected) EACH(cjose_jws_get_plaintext) EACH(cjose_jws_verify) EACH(cjose_jws_release)
// clang-format on

typedef struct {
    JOSE_FUNCTIONS(LIBRARY_POINTER)
} Jose;

extern Jose jose;

Error *jose_load(const TALLOC_CTX *ctx);
