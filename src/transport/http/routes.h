/* Decides from a request's head alone whether it may go on, and to which handler. */
#pragma once

#include "transport/http/exchange.h"

/* Sets either the reply or the handler. */
void route(Exchange *exchange);
