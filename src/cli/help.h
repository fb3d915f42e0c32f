/* Text that is generated from the declarations of commands and tools. */
#pragma once

#include "base/buffer.h"
#include "cli/commands.h"

#define PROGRAM_SUMMARY "ask PostgreSQL what the data says and why it is slow, without ever writing"

void help_overview(Buffer *out, const CommandList *commands);
void help_command(Buffer *out, const Command *command);

void reference_markdown(Buffer *out, const CommandList *commands);
void reference_man(Buffer *out, const CommandList *commands);

/* `shell` is bash, zsh or fish. */
void completion_script(Buffer *out, const CommandList *commands, const char *shell);
