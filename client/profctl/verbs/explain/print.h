/* Prints findings on standard output: as paragraphs for people, or a row each. */
#pragma once

#include "client/profctl/analysis/explain/findings.h"
#include "client/profctl/output/render.h"

void findings_print(const Program *program, const GArray *findings, Format format);
