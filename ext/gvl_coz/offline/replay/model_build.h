/* Makes a model from a timeline, in the stages that builder.h declares. */
#ifndef GVL_COZ_MODEL_BUILD_H
#define GVL_COZ_MODEL_BUILD_H

#include "offline/replay/model.h"

void model_build(model *built, const timeline *line, const model_input *input);

#endif
