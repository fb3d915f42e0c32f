/* The page that draws a report (ui/). It leaves its body open, so that a report can follow; without one it waits for
 * an MCP host to send it. */
#pragma once

extern const char html_page[];
