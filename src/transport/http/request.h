/* Carries a request from its head, through its body, to its handler. These are the HTTP library's callbacks, and their
 * context is the HttpServer. */
#pragma once

#include "transport/http/exchange.h"

enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path, const char *method,
                           const char *version, const char *bytes, size_t *length, void **state);
void on_request_end(void *server, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode how);
void on_connection(void *server, struct MHD_Connection *connection, void **link,
                   enum MHD_ConnectionNotificationCode event);
