/* Checks an OAuth access token: a JWT that the issuer signed, for this resource, and that is valid now. */
#pragma once

#include "transport/auth/issuer.h"

typedef struct {
    const char *subject;
    TextList scopes;
} Claims;

/* Errors are as from issuer_verify(). Their messages quote nothing from the token. */
Error *jwt_check(const TALLOC_CTX *ctx, Issuer *issuer, const OauthConfig *oauth, const char *text, Claims *claims);
