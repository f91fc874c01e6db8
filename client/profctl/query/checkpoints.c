#include "client/profctl/query/subjects.h"

bool answer_checkpoints(Question *question, GError **error) { return question_needs_times(question, error); }
