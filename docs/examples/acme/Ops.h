// The acme dialect. See Ops.td.

#ifndef ACME_OPS_H
#define ACME_OPS_H

#include "minmax/MinMax.h"

#include "Dialect.h.inc"
#define GET_OP_CLASSES
#include "Ops.h.inc"

#endif // ACME_OPS_H
