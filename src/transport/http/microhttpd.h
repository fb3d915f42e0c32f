/* libmicrohttpd, loaded on first use. */
#pragma once

#include <microhttpd.h>

#include "base/library.h"

// clang-format off
#define MICROHTTPD_FUNCTIONS(EACH) \
    EACH(MHD_start_daemon) EACH(MHD_quiesce_daemon) EACH(MHD_stop_daemon) EACH(MHD_get_connection_info) \
    EACH(MHD_lookup_connection_value) EACH(MHD_get_connection_values) EACH(MHD_create_response_from_buffer) \
    EACH(MHD_create_response_from_callback) EACH(MHD_add_response_header) EACH(MHD_queue_response) \
    EACH(MHD_destroy_response)
// clang-format on

typedef struct {
    MICROHTTPD_FUNCTIONS(LIBRARY_POINTER)
} Microhttpd;

extern Microhttpd mhd;

Error *microhttpd_load(const TALLOC_CTX *ctx);
