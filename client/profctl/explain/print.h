/* Prints findings on standard output: as paragraphs for people, or a row each. */
#pragma once

#include "client/profctl/explain/findings.h"
#include "client/profctl/query/render.h"

void findings_print(const Program *program, const GArray *findings, Format format);
